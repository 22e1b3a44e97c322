import asyncio

from fitline.runtime.cache import OVERHEAD, Cache
from fitline.store import Store

LINE = {"x": [1, 2, 3], "y": [2, 4, 7]}


def test_requests_at_once_share_one_loaded_model(server, api):
    async def fetch():
        cache = Cache(Store(str(server.store)), 100 * OVERHEAD)
        return await asyncio.gather(*(cache.get(api.model, v) for v in (None, 1, None, 1)))

    api.train(LINE)
    assert len(set(map(id, asyncio.run(fetch())))) == 1


def test_the_least_recently_used_model_goes_when_there_is_no_room(server, api):
    async def kept():
        cache = Cache(Store(str(server.store)), 3 * OVERHEAD)  # room for two small models
        first = {version: await cache.get(api.model, version) for version in (1, 2, 1, 3)}
        return {
            version: await cache.get(api.model, version) is first[version] for version in (1, 3, 2)
        }

    for _ in range(3):
        api.train(LINE)
    assert asyncio.run(kept()) == {1: True, 3: True, 2: False}
