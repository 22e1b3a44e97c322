import asyncio
import re
import threading

import pytest

from fitline import AsyncClient, Client, FitlineError
from tests.client.test_client import HOUSES, plane
from tests.proxies import proxying


def methods(kind):
    return {name for name in vars(kind) if not name.startswith("_")}


def test_both_clients_have_the_same_methods():
    assert methods(Client) == methods(AsyncClient)


def test_the_async_client_gives_the_same_results(server, api):
    x, y = plane(200_000)
    threads = set()

    async def use():
        async with AsyncClient(server.url) as client:
            trained = await client.train(
                x, y, model=api.model, progress=lambda *_: threads.add(threading.current_thread())
            )
            answers = [client.predict(x[:rows], model=api.model) for rows in (3, 20_000)]
            answers = await asyncio.gather(*answers)
            csv = [piece async for piece in client.predict_csv(x[:3], model=api.model)]
            with pytest.raises(FitlineError, match="missing_column"):
                await client.predict(HOUSES, model=api.model)
        with Client(server.url) as client:  # inside a running loop, as in a notebook
            assert trained == client.describe(api.model)
            assert answers == [client.predict(x[:rows], model=api.model) for rows in (3, 20_000)]
            assert b"".join(csv) == b"".join(client.predict_csv(x[:3], model=api.model))

    asyncio.run(use())
    assert threads == {threading.current_thread()}


def test_cancelling_the_task_cancels_the_job(server, api):
    async def use(proxy):
        async with AsyncClient(proxy.url) as client:
            task = asyncio.create_task(client.train(*plane(200_000), model=api.model))
            assert await asyncio.to_thread(proxy.holding.wait, 30)
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            job = re.search(rb"DELETE /jobs/(\w+)", proxy.received)[1].decode()
            return await client.job(job)

    with proxying(server) as proxy:
        proxy.slow = b"POST /train"
        assert asyncio.run(use(proxy)).state == "cancelled"
