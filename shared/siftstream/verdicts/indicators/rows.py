"""The row of integers that the finder writes for each thing that it finds."""

LINK, SHORT_LINK, ADDRESS_LINK, EMAIL, NUMBER = range(1, 6)

# OWNER to HOST_END is the registered domain, and PATH to END the path. From DOMAINS on are the
# keys of the host's last label, its last two, and so on.
MESSAGE, KIND, KEY, DIGITS, START, OWNER, HOST, PATH, HOST_END, END, DOMAINS = range(11)
MAX_LABELS = 8
COLUMNS = DOMAINS + MAX_LABELS
