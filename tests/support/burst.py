"""Many HTTP requests at the same moment, each on a connection of its own."""

import asyncio

import aiohttp


def statuses_at_once(url, method, requests):
    """`requests` are pairs of a path and aiohttp's options."""

    async def one(session, path, options):
        async with session.request(method, path, **options) as answer:
            return answer.status

    async def every():
        async with aiohttp.ClientSession(url, connector=aiohttp.TCPConnector(limit=0)) as session:
            return await asyncio.gather(*(one(session, *request) for request in requests))

    return asyncio.run(every())
