"""What the stored files were made from. Like them, this never changes."""

HAM = ["See you at lunch", "Running late, sorry", "Can u call mum?", "The train is at six"]
SPAM = [
    "You won a £900 prize! Call 09061701461 to claim it now",
    "Your parcel is held. Pay the fee at parcel-fee.example today",
    "Your bank account is locked, verify at bank-check.example",
]
# Enough for a whole version in the history and a full page of offsets; the last is Latin-1.
VERSIONS = [
    *(f'<a k="{n}">\r\n{f"<b>{n} &amp; é</b>" * (n % 5)}<!--c--></a>'.encode() for n in range(70)),
    '<?xml version="1.0" encoding="ISO-8859-1"?><a k="70"><b>é</b></a>'.encode("latin-1"),
]
EDGES = [(a, b) for group in ("abcde", "vwxyz") for a in group for b in group if a < b]
EDGES.append(("e", "v"))
