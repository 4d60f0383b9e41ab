"""The Decisions page's tab for linking, and a bank's drift on the pages."""

import irt_core as irt
from tests.linking.pilots import SHORT, answers, bank_of, changed, renamed, true_items

ITEMS = true_items()
DRIFTED = answers(changed(ITEMS, [0], 1.5), 1000, 0.5, seed=1)


def text(app):
    return " ".join(x.value for kind in (app.markdown, app.info, app.warning) for x in kind)


def linking_tab(open_page, fits):
    app = open_page("decisions", fits=fits)
    app.session_state["decision"] = "Linking"
    return app.run()


def choose(app, label):
    box = next(x for x in app.selectbox if x.label.startswith("The fit whose scale"))
    app.session_state["decision"] = "Linking"
    return box.set_value(label).run()


def test_a_fit_is_linked_to_a_saved_fit_of_other_data(open_page, store):
    own = irt.fit(DRIFTED, engine="mml")
    assert "no other fit yet" in text(linking_tab(open_page, [own]))
    other = irt.fit(answers(ITEMS, 1000, seed=2), engine="mml")
    good, bad = (store.save_fit(x) for x in (other, renamed(other, "x{}".format)))
    app = choose(linking_tab(open_page, []), good.id)
    assert not app.exception and "harder" in text(app) and "rests on the other" in text(app)
    app.session_state["decision"] = "Linking"
    assert "as you asked" in text(app.toggle("keep_drifted").set_value(True).run())
    assert "common items" in choose(app, bad.id).error[0].value  # though its name is the same


def test_results_say_that_a_banks_anchor_drifted(open_page):
    fit = irt.fit(DRIFTED, irt.Model(bank=bank_of(ITEMS, 10)), sampling=SHORT, cores=1)
    assert "estimated afresh" in text(open_page("results", fits=[fit]))
    assert "estimated afresh" in text(open_page("groups"))
