import re
from dataclasses import replace

import polars as pl
import pytest

import casecast
from casecast.report.wording import outcome_in_words, percent

MARKUP = "<img src=x onerror=alert(1)></td></style><script>alert(2)</script>&amp;{{ 7*7 }}'"
SECTIONS = ["backtest", "alarms", "quality", "leaderboards", "drivers", "columns"]


@pytest.fixture
def show(page, tmp_path):
    """Write a report and open it. Every report must load alone, without a word in the console."""
    path, requests, complaints = tmp_path / "report.html", [], []
    page.on("request", lambda request: requests.append(request.url))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda complaint: complaints.append(str(complaint)))

    def show(model, log, **options):
        casecast.write_report(path, model, log, **options)
        page.goto(path.as_uri())
        return page

    yield show
    assert set(requests) == {path.as_uri()}
    assert complaints == []


def sections(page):
    return page.eval_on_selector_all("section", "all => all.map(it => it.id)")


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_text_contents()]


def overflow(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.eval_on_selector_all("details", "all => all.forEach(it => it.open = true)")
    return page.evaluate("document.documentElement.scrollWidth") - width


def changed(model, **parts):
    """The model, with other figures in these parts of its assessment."""
    own = {name: replace(getattr(model.assessment, name), **to) for name, to in parts.items()}
    return replace(model, assessment=replace(model.assessment, **own))


@pytest.fixture(scope="module")
def deadline_model(claims):
    leaking = claims.with_columns(result=pl.col("activity").last().over("case"))
    return casecast.train(leaking, "duration > 20d", cost="cost", preset="fast")


def test_the_report_says_what_predict_says(show, deadline_model, claims):
    page, table = show(deadline_model, claims), deadline_model.predict(claims)
    running, decided = table.filter(status="running"), table.filter(status="decided")
    assert sections(page) == ["verdict", "running", "decided", *SECTIONS]
    assert texts(page, "h1") == ["Which open cases will take longer than 20 days?"]
    assert texts(page, ".headline")[0].startswith(f"{table['alarm'].sum()} of {len(table)} open")
    assert texts(page, "#running td.case b") == running["case"].to_list()
    assert texts(page, "#decided td.case b") == decided["case"].to_list()
    assert texts(page, "#running td.chance b") == list(map(percent, running["probability"]))
    assert page.locator("#running .tag").count() == table["alarm"].sum()

    marks = {"▲": "up", "▼": "down"}
    reasons = [f"{text[2:]} ({marks[text[0]]})" for text in texts(page, "#running li")]
    assert " | ".join(reasons) == " | ".join(running["reasons"])
    due = running["deadline"][0]
    assert re.fullmatch(
        rf"[\d.]+ \w+ left {due.day} {due:%b %Y, %H:%M}", texts(page, "td.deadline")[0]
    )
    assert "Measured when the model was trained" in texts(page, "#trust")[0]
    assert f"{len(decided)} ran late" in texts(page, "#decided .guide")[0]
    assert not re.search("c[ao]mes? true", page.content(), re.I)


@pytest.mark.parametrize("width", [320, 390, 830, 1280])
def test_nothing_scrolls_sideways(show, deadline_model, claims, width):
    assert overflow(show(deadline_model, claims), width) == 0


def test_the_charts_stand_where_their_figures_say(show, fast_model, claims):
    page, assessment = show(fast_model, claims), fast_model.assessment
    frame = page.locator("svg").last.bounding_box()
    dots = page.locator("svg").last.locator("circle").all()
    for dot, band in zip(dots, assessment.outcome.calibration, strict=True):
        box = dot.bounding_box()
        x = (box["x"] + box["width"] / 2 - frame["x"]) / frame["width"]
        y = (box["y"] + box["height"] / 2 - frame["y"]) / frame["height"]
        assert (x, 1 - y) == pytest.approx((band.forecast, band.observed), abs=0.01)
    whole, filled = (page.locator(f"#backtest {it}").first.bounding_box() for it in (".bar", "i"))
    hit_rate = assessment.backtest.rankings[0].hit_rate
    assert filled["width"] / whole["width"] == pytest.approx(hit_rate, abs=0.01)


def test_markup_stays_text(show, claims):
    log = claims.with_columns(
        pl.col("case") + MARKUP + "x" * 80,
        pl.col("activity").replace("Reject claim", MARKUP) + " step",
    ).rename({"amount": MARKUP})
    rule = f'F("{MARKUP} step")'
    page = show(casecast.train(log, rule, preset="fast"), log)
    assert page.locator("img, script").count() == 0
    assert texts(page, "header code") == [rule]
    assert MARKUP in page.title()
    for place in ("h1", "td.case", "td.why", "#drivers", "#columns dt", ".notes"):
        assert MARKUP in " ".join(texts(page, place)), place
    assert overflow(page, 390) == 0


def test_the_page_forbids_scripts_and_the_network(page, tmp_path, fast_model, claims):
    path = tmp_path / "report.html"
    casecast.write_report(path, fast_model, claims)
    planted = "<script>document.title = 'ran'</script></body>"
    path.write_text(path.read_text("utf-8").replace("</body>", planted), "utf-8")
    page.goto(path.as_uri())
    assert page.title() == "Which open cases will reach “Reject claim”?"
    assert "default-src 'none'" in page.get_attribute("meta[http-equiv]", "content")


@pytest.mark.parametrize(
    ("backtest", "auc_interval", "title", "first"),
    [
        ((0.2, 0.1), (0.7, 0.9), "The ranking held up", False),
        ((0.1, -0.1), (0.7, 0.9), "A simple rule may do as well", False),
        ((-0.1, -0.2), (0.7, 0.9), "A simple rule did better", True),
        ((0.2, 0.1), (0.45, 0.9), "The model has not been shown to beat chance", True),
    ],
)
def test_bad_news_comes_first(show, fast_model, claims, backtest, auc_interval, title, first):
    lead, low = backtest
    model = changed(
        fast_model,
        backtest={"lead": lead, "lead_interval": (low, lead + 0.05)},
        outcome={"auc": 0.8, "auc_interval": auc_interval},
    )
    page = show(model, claims)
    assert texts(page, "#trust")[0].startswith(title)
    assert model.assessment.backtest.verdict in texts(page, "#trust")[0]
    assert texts(page, "#verdict")[0].startswith(title) == first


def test_a_test_on_the_training_cases_is_marked_everywhere(show, fast_model, claims):
    page = show(fast_model, claims, assessment=fast_model.evaluate(claims))
    assert texts(page, "#verdict")[0].startswith("Not an honest test")
    assert "beat" not in texts(page, "#verdict")[0]
    for section in SECTIONS[:4]:
        assert "not an honest test" in texts(page, f"#{section} h2")[0]


def test_a_leaking_column_is_listed_as_left_out(show, deadline_model, claims):
    page = show(deadline_model, claims)
    assert texts(page, "#columns h3")[0] == "Left out: 1 column"
    assert texts(page, "#columns dl")[0] == "result" + deadline_model.columns["result"]["reason"]


def test_drift_is_in_the_verdict(show, fast_model, claims):
    assert show(fast_model, claims).locator("#drift").count() == 0
    later = claims.with_columns(pl.col("case") + "-new", pl.col("amount") * 20)
    page = show(fast_model, later)
    assert "amount differs" in texts(page, "#verdict #drift")[0]
    assert "Never seen in training: amount" in texts(page, ".unseen")[0]


def test_as_of_shows_that_morning(show, fast_model, claims):
    page = show(fast_model, claims, as_of="2025-04-01T08:30:00")
    table = fast_model.predict(claims, as_of="2025-04-01T08:30:00").filter(status="running")
    assert texts(page, ".kicker")[0].startswith("As of 1 Apr 2025, 08:30")
    assert texts(page, "#running td.case b") == table["case"].to_list()


def test_a_long_list_is_cut_with_a_count(show, tmp_path, fast_model):
    log = casecast.simulate(5000, seed=2)
    table = fast_model.predict(log)
    page, running = show(fast_model, log, predictions=table), len(table.filter(status="running"))
    assert page.locator("#running td.case").count() == 200
    assert page.locator("#running td.case:visible").count() == 10
    assert f"the other {running - 200} of {running}" in texts(page, "#running .cut")[0]
    assert (tmp_path / "report.html").stat().st_size < 400_000


def test_no_open_case(show, fast_model, claims):
    finished = claims.filter((pl.col("activity") == "Pay claim").any().over("case"))
    page = show(fast_model, finished)
    assert texts(page, ".headline") == ["No case is open."]
    assert sections(page) == ["verdict", *SECTIONS]


def test_a_model_without_an_outcome(show, claims):
    page = show(casecast.train(claims, preset="fast"), claims)
    assert sections(page) == ["verdict", "running", "leaderboards", "columns"]
    assert "Dates: off by about" in texts(page, "#trust")[0]
    assert overflow(page, 390) == 0


def test_a_model_from_a_table_of_labels(show, claims):
    ends = claims.filter(pl.col("activity").is_in(["Pay claim", "Reject claim", "Withdraw claim"]))
    labels = dict(zip(ends["case"], ends["activity"] == "Reject claim", strict=True))
    page = show(casecast.train(claims, labels, preset="fast"), claims)
    assert "get the label true" in texts(page, "header")[0]
    assert sections(page) == ["verdict", "running", *SECTIONS]


def test_figures_that_could_not_be_measured(show, fast_model, claims):
    page = show(replace(fast_model, assessment=None, drivers=()), claims)
    assert sections(page) == ["verdict", "running", "columns"]
    assert texts(page, "#trust h3") == ["The model is untested"]

    undefined = dict.fromkeys(("auc", "auc_interval", "weighted_auc", "earliness", "stability"))
    model = changed(
        fast_model,
        outcome=undefined | {"auc_by_length": ()},
        alarms={"alarms": 0, "precision": None, "recall": None},
    )
    page = show(model, claims, assessment=replace(model.assessment, backtest=None))
    assert texts(page, "#trust h3") == ["The test is inconclusive"]
    assert not re.search(r"\b(None|nan)\b", page.inner_text("body"))


def test_time_left_is_on_the_rules_clock(show, claims):
    pause = 'activity == "Request documents"'
    model = casecast.train(claims, "duration > 12d working", pause=pause, preset="fast")
    left = texts(show(model, claims), "td.deadline b")
    assert {re.sub(r"^[\d.]+ ", "", text).replace("hours", "days") for text in left} == {
        "working days left",
        "working days left, paused",
    }
    last_hours = model.predict(claims).head(1).with_columns(days_left=0.5)
    shown = texts(show(model, claims, predictions=last_hours), "td.deadline b")
    assert shown[0].startswith("4 working hours left")


def test_a_failed_report_leaves_the_old_one(tmp_path, fast_model, claims):
    old, log = tmp_path / "report.html", tmp_path / "log.csv"
    old.write_text("Made by casecast")
    with pytest.raises(casecast.InputError, match="amount"):
        casecast.write_report(old, fast_model, claims.drop("amount"))
    with pytest.raises(casecast.InputError, match=r"End it in \.html"):
        casecast.write_report(log, fast_model, claims)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["Made by casecast"]


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ('eventually "Pay"', "reach “Pay”"),
        ("duration > 1w", "take longer than 1 week"),
        ("duration>16h working", "take longer than 16 working hours"),
        ('!F("Pay")', "meet the rule"),
        ('F("Pay") & F("Check")', "meet the rule"),
        ("duration < 3d", "meet the rule"),
        ("end > `Due date`", "run late"),
        ('end > due | F("Pay")', "meet the rule"),
    ],
)
def test_only_a_whole_rule_is_put_in_words(rule, words):
    assert outcome_in_words(rule).question == words


def test_rounding_makes_no_certainty():
    assert list(map(percent, (0, 0.004, 0.5, 0.996, 1))) == ["0%", "<1%", "50%", ">99%", "100%"]
