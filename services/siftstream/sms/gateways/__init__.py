"""How gateways reach the filter: an SMPP proxy, which blocks, and webhooks, which observe."""
