"""Debian's Kannel, with every listener on loopback."""

import os
from contextlib import contextmanager

import httpx

from siftstream.broker.ports import free_port
from tests.deploy.tools import program
from tests.sms.gateways.peers import PASSWORD
from tests.sms.gateways.programs import running

_CONFIGURATION = """
group = core
admin-interface = 127.0.0.1
admin-port = {admin_port}
admin-password = admin
smsbox-interface = 127.0.0.1
smsbox-port = {box_port}

group = smsc
smsc = smpp
smsc-id = centre
host = 127.0.0.1
port = {smpp_port}
transceiver-mode = true
smsc-username = {account}
smsc-password = {password}
system-type = ""
max-pending-submits = 1

group = smsbox
bearerbox-host = 127.0.0.1
sendsms-interface = 127.0.0.1
sendsms-port = {send_port}
{smsbox}

group = sendsms-user
username = user
password = user
default-sender = Shop
max-messages = 9
concatenation = true

{service}
"""


@contextmanager
def kannel(folder, smpp_port, account, smsbox, service):
    """Gives a function that sends a message. Its window is one."""
    admin_port, box_port, send_port = (free_port() for _ in range(3))
    ports = {"admin_port": admin_port, "box_port": box_port, "send_port": send_port}
    (folder / "kannel.conf").write_text(
        _CONFIGURATION.format(
            **ports, smpp_port=smpp_port, account=account, password=PASSWORD.decode(),
            smsbox=smsbox, service=service,
        )
    )  # fmt: skip

    def send(to, text, receipt_url):
        query = {"username": "user", "password": "user", "to": to, "text": text}
        query |= {"charset": "UTF-8", "coding": 2 * any(ord(letter) > 255 for letter in text)}
        query |= {"dlr-mask": 19, "dlr-url": f"{receipt_url}?to={to}&type=%d"}
        url = f"http://127.0.0.1:{send_port}/cgi-bin/sendsms"
        httpx.get(url, params=query, trust_env=False, timeout=60).raise_for_status()

    with (
        running([_box("bearerbox"), "kannel.conf"], box_port, folder),
        running([_box("smsbox"), "kannel.conf"], send_port, folder),
    ):
        yield send


def _box(name):
    """Debian puts it where a user's PATH may not look."""
    return path if os.access(path := f"/usr/sbin/{name}", os.X_OK) else program(name)
