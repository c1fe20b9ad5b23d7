"""The calls of Twilio, Vonage, Jasmin and Kannel over HTTP."""
