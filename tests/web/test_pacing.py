import asyncio
from itertools import count

from inspector.web.pacing import Pacing, Shared


def test_fifty_pages_share_one_answer_until_a_write():
    builds = count()

    async def ask():
        shared = Shared()

        def get():
            return shared.get("overview", lambda: b"%d" % next(builds))

        before = await asyncio.gather(*(get() for _ in range(50)))
        shared.clear()
        return before, await get()

    assert asyncio.run(ask()) == ([b"0"] * 50, b"1")


def test_work_waits_for_the_verdict():
    judging = [True, True, False]
    pacing = Pacing(lambda: judging.pop(0))
    assert asyncio.run(pacing.chore(lambda: list(judging))) == []


def test_a_station_that_is_always_judging_still_answers():
    assert asyncio.run(Pacing(lambda: True).chore(lambda: "answer")) == "answer"
