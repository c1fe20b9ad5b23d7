"""The operator's console: its pages, and the routes that speak for the whole deployment."""
