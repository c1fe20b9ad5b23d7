CHAT = "Shall we walk along the river after lunch on Sunday, Gus?"
SCAM = "URGENT! You have WON a cash prize. Claim now at https://win-big.example/claim"
