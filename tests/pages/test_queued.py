"""In a class, checks, scores and reports are made by a worker, in their owner's turn."""

from dataclasses import replace

import pytest

from irt_core.errors import InputError
from irt_core.jobs import calls
from irt_core.jobs.job import Job, Rules
from irt_core.jobs.queue import Queue
from irt_core.scoring.persons import score
from irt_core.scoring.raw_scores import raw_score_table
from irt_core.simulation import simulate
from tests.long_fits import written_fit

FIT = written_fit(simulate(60, 5))


@pytest.fixture(scope="module")
def queue():
    queue = Queue(cores=1, rules=Rules(most_jobs=1, most_seconds=600, share_of_cores=1))
    yield queue
    queue.close()


@pytest.fixture
def in_class(monkeypatch, queue):
    """The server itself can no longer integrate, so whatever shows was made by the worker."""
    for module in ("queued", "shown"):
        monkeypatch.setattr(f"pages.widgets.{module}.join_code", lambda: "ROOM")
    monkeypatch.setattr("pages.widgets.queued.queue", lambda: queue)
    monkeypatch.delattr("irt_core.posterior.predictive.GridIntegrator")


@pytest.fixture
def busy(queue, tmp_path):
    """Somebody else has the only core, until busy() is called."""
    arguments = {"until": str(tmp_path / "go")}
    (job,) = queue.submit(Job("", "tests.jobs.chores:hold", arguments, "other"))
    yield (tmp_path / "go").touch
    (tmp_path / "go").touch()
    assert queue.wait([job], 300)


@pytest.fixture
def finish(queue, store):
    def run(app):
        assert queue.wait(queue.jobs(str(store.folder)), 300)
        assert not app.run().exception
        return app

    return run


def test_a_check_waits_its_turn_and_is_then_remembered(
    in_class, busy, open_page, finish, queue, store
):
    app = open_page("checks", fits=[FIT])
    assert "Number 1 in the queue" in app.run().info[0].value and not app.success
    assert len(queue.jobs(str(store.folder))) == 1
    busy()
    assert "total scores" in finish(app).success[0].value
    assert app.run().success and not queue.jobs(str(store.folder))


def test_light_pages_do_not_wait(in_class, busy, open_page):
    assert open_page("results", fits=[FIT]).dataframe


def test_new_people_are_scored_by_a_worker(request, open_page, finish):
    expected = score(FIT, FIT.responses)["mean"].tolist()
    request.getfixturevalue("in_class")
    app = open_page("score", fits=[FIT])
    app.file_uploader[0].upload("new.csv", FIT.responses.to_frame().to_csv().encode()).run()
    assert finish(app).dataframe[0].value["mean"].tolist() == pytest.approx(expected)


def test_decisions_and_what_pooling_buys_are_worked_out_by_a_worker(
    in_class, monkeypatch, open_page, finish
):
    monkeypatch.delattr("irt_core.decisions.accuracy.passing")
    app = open_page("decisions", fits=[FIT, written_fit(FIT.responses, "unpooled")])
    for _ in range(4):  # a page asks for one result at a time
        finish(app)
    assert "The decision is right" in app.info[0].value
    assert any("What pooling buys" in x.value for x in app.markdown)


def test_a_report_is_made_on_request_and_again_for_another_scale(in_class, open_page, finish):
    app = open_page("report", fits=[FIT])
    assert not app.download_button
    assert len(finish(app.button("make:report:.xlsx").click().run()).download_button) == 1
    assert not app.toggle("scale-on").set_value(True).run().download_button


def test_a_refusal_keeps_its_kind(queue, store):
    job = calls.request(queue, "a", "key", raw_score_table, store.save_fit(FIT), [])
    assert queue.wait([job], 300)
    with pytest.raises(InputError, match="0 points in all"):
        calls.collect(queue, job)


def test_pages_that_were_left_do_not_pile_up_or_count_as_fits(queue, busy):
    jobs = [calls.request(queue, "b", n, abs, -n) for n in range(10)]
    assert [job for job in jobs if job.active] == jobs[-4:]
    fit = Job("", "tests.jobs.chores:identify", {}, "b")
    queue.submit(fit)
    other = calls.request(queue, "c", 0, replace, FIT.diagnostics)
    assert other.position <= 2 < jobs[-1].position
    busy()
    assert queue.wait([*jobs, fit, other], 300) and calls.collect(queue, jobs[-1]) == 9
