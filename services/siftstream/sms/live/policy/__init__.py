"""What the operator has decided: entries that allow or block, and each customer's terms."""
