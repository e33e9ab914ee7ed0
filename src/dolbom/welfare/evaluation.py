"""Methods side by side on people whom they did not learn from, in all and by group."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import polars as pl

from dolbom import progress
from dolbom.tables import Frame, collecting_notes, note, pick, read_together, refuse
from dolbom.tables.vocabulary import PROGRAMMES
from dolbom.welfare import survey
from dolbom.welfare.groups import group_name, groups_of, households_of
from dolbom.welfare.methods import DEFAULT, METHODS
from dolbom.welfare.model import Model, fit
from dolbom.welfare.offers import recommend
from dolbom.welfare.paper import fasttext
from dolbom.words import phrase

C = pl.col
BASELINE = "popularity"
FOLDS, ENOUGH_PEOPLE, LEAST_PEOPLE = 5, 2_000, 20
SELDOM = 2 / 3
ROW = ("method", "setting", "catalogue")


@dataclass(frozen=True)
class Selection:
    """The programmes of one comparison, those `left_out` of it, and a model of each method from its first fold."""

    people: pl.DataFrame
    enrolments: pl.DataFrame
    programmes: pl.DataFrame
    left_out: list[str]
    models: dict[str, Model]


@dataclass(frozen=True)
class Evaluation:
    """`scores` has a row for each method, setting and catalogue. `groups` has the same by age, sex and income."""

    scores: pl.DataFrame
    groups: pl.DataFrame
    catalogues: dict[str, Selection]
    top: int
    seed: int


def evaluate(
    people: Frame,
    enrolments: Frame,
    programmes: Frame | None = None,
    questions: Frame | None = None,
    *,
    methods: Sequence[str] | None = None,
    top: int = 5,
    income: str | None = None,
    rare_below: int = 0,
    catch_all: Sequence[str] = (),
    seed: int = 0,
) -> Evaluation:
    """Score each method's `top` offers, beside popularity's, against what held-out people really use.

    In the `warm` setting one of a person's programmes is hidden and the rest are given; in `cold`, none is given.
    The comparison is repeated without programmes of fewer than `rare_below` users, and then without the `catch_all`.
    """
    chosen = _methods(methods)
    if top < 1:
        refuse(phrase("bad.below", value=top, low=1), "top")
    tables = read_together(people=people, enrolments=enrolments, programmes=programmes, questions=questions)
    used = tables["enrolments"].select("person", "programme").unique().sort("person", "programme")
    known = survey.surveyed(tables["people"], used).sort("person")
    listed = PROGRAMMES.filled(tables.get("programmes", used.select("programme").unique())).sort("programme")
    groups = groups_of(known, income)
    # Kinds are inferred once, so that every fold reads a column alike.
    kinds = [(question.column, question.kind) for question in survey.questions_of(known, tables.get("questions"))]
    asked = pl.DataFrame(kinds, ["column", "kind"], orient="row") if kinds else None
    rng = np.random.default_rng(seed % 2**32)
    catalogues = _catalogues(known, used[rng.permutation(len(used))], listed, rare_below, catch_all)
    trials = list(product(catalogues.items(), _folds(known[rng.permutation(len(known))], used), chosen))
    outcomes = []
    with collecting_notes():  # each fold would say again what was said of the whole
        for (name, it), fold, method in progress.track(trials, phrase("progress.comparing"), len(trials)):
            others, theirs = it.people.remove(fold), it.enrolments.remove(fold)
            model = fit(others, theirs, it.programmes, asked, method=method, seed=seed)
            it.models.setdefault(method, model)
            tried = _tried(model, it.people.filter(fold), it.enrolments.filter(fold), top)
            outcomes.append(
                tried.with_columns(method=pl.lit(method), catalogue=pl.lit(name), listed=len(it.programmes))
            )
    each = pl.concat(outcomes).with_columns(
        gain=C("ndcg") - C("ndcg").filter(C("method") == BASELINE).first().over("person", "setting", "catalogue")
    )
    scores = _summary(each, ROW)
    by_group = _by_group(each, groups, scores)
    _note_unserved(by_group, chosen[0])
    return Evaluation(scores, by_group, catalogues, top, seed)


def _methods(named: Sequence[str] | None) -> list[str]:
    for method in named or ():
        pick(METHODS, method, "method")
    chosen = list(dict.fromkeys([*(named or [DEFAULT, *(it for it in METHODS if it != BASELINE)]), BASELINE]))
    if not fasttext.installed() and (lacking := [it for it in chosen if it in fasttext.METHODS]):
        if named:
            refuse(phrase("bad.needs_gensim"))
        note(phrase("note.no_gensim", methods=lacking))
        return [it for it in chosen if it not in lacking]
    return chosen


def _catalogues(
    people: pl.DataFrame, used: pl.DataFrame, listed: pl.DataFrame, rare_below: int, catch_all: Sequence[str]
) -> dict[str, Selection]:
    """As in the paper, people who have only programmes that are left out go with them."""
    if unknown := [it for it in catch_all if it not in listed["programme"] and it not in listed["name"]]:
        refuse(phrase("bad.catch_all", value=unknown[0]), "catch_all")
    users = C("programme").replace_strict(dict(used["programme"].value_counts().rows()), default=0)
    rare, named = users < rare_below, pl.any_horizontal(C("programme", "name").is_in(list(catch_all))).fill_null(False)
    catalogues: dict[str, Selection] = {}
    for name, goes in {"all": pl.lit(False), "no_rare": rare, "no_catch_all": rare | named}.items():
        kept, left_out = listed.remove(goes), listed.filter(goes).select(pl.coalesce("name", "programme")).to_series()
        if any(len(kept) == len(earlier.programmes) for earlier in catalogues.values()):
            continue
        still = used.join(kept, "programme", "semi", maintain_order="left")
        if (enrolled := still["person"].n_unique()) < LEAST_PEOPLE:
            why = "bad.too_few_left" if catalogues else "bad.too_few_to_compare"
            refuse(phrase(why, count=enrolled, least=LEAST_PEOPLE))
        gone = used.join(still, "person", "anti")
        staying = people.join(gone, "person", "anti", maintain_order="left")
        catalogues[name] = Selection(staying, still, kept, left_out.to_list(), {})
    if rare_below > 0 and "no_rare" not in catalogues:
        note(phrase("note.none_rare", count=rare_below))
    return catalogues


def _folds(people: pl.DataFrame, used: pl.DataFrame) -> list[pl.Expr]:
    """A fifth of the households at a time until there are enough people, each fifth with its share of the enrolled.

    People who live together answer and enrol alike, so a model that had seen one of them would score too well.
    """
    dealt = people.select("person", home=households_of(people), enrolled=C("person").is_in(used["person"].implode()))
    homes = dealt.group_by("home", maintain_order=True).agg("person", C("enrolled").any())
    members = homes.sort("enrolled", maintain_order=True)["person"]
    count = min(FOLDS, -(-ENOUGH_PEOPLE * FOLDS // len(people)), len(members))
    return [C("person").is_in(members.gather_every(FOLDS, fold).explode().implode()) for fold in range(count)]


def _tried(model: Model, people: pl.DataFrame, used: pl.DataFrame, top: int) -> pl.DataFrame:
    """Each person's outcome in each setting. `used` is shuffled, so a person's first programme is the one to hide."""
    hide = (pl.len().over("person") > 1) & C("person").is_first_distinct()
    settings = {"warm": (used.remove(hide), used.filter(hide)), "cold": (None, used)}
    return pl.concat(
        _outcomes(people, recommend(people, history, model=model, top=top, explained=0), wanted, top).with_columns(
            setting=pl.lit(setting), enrolled=C("person").is_in(used["person"].implode())
        )
        for setting, (history, wanted) in settings.items()
    )


def _outcomes(people: pl.DataFrame, offers: pl.DataFrame, wanted: pl.DataFrame, top: int) -> pl.DataFrame:
    """Each person's offers, and their NDCG and recall, which are null where there was nothing to find."""

    def worth(rank: pl.Expr) -> pl.Expr:
        return 1 / (rank + 1).log(2)

    found = (
        wanted.join(offers, ["person", "programme"], "left", maintain_order="left")
        .with_columns(ideal=C("programme").cum_count().over("person"))
        .group_by("person")
        .agg(
            ndcg=worth(C("rank")).sum() / worth(C("ideal")).head(top).sum(),
            recall=C("rank").count() / pl.len(),
        )
    )
    lists = offers.group_by("person").agg(offers="programme")
    return people.select("person").join(found, "person", "left").join(lists, "person", "left").sort("person")


def _summary(each: pl.DataFrame, by: Sequence[str]) -> pl.DataFrame:
    """Means over people, with Student's 95% intervals. A gain is paired: the same people under the baseline."""
    from scipy.stats import t

    measures = {"ndcg": 0, "recall": 0, "gain": -1}  # the least that each can be
    means = each.group_by(by, maintain_order=True).agg(
        C(*measures).mean(),
        (C(*measures).std() / C("ndcg").count().sqrt()).name.suffix("_error"),
        coverage=C("offers").explode().drop_nulls().n_unique() / C("listed").first(),
        people=pl.len(),
        scored=C("ndcg").count(),
        enrolled=C("enrolled").mean(),
        offered=C("offers").is_not_null().mean(),
    )
    width = pl.Series(t.ppf(0.975, means["scored"].cast(float).to_numpy() - 1), nan_to_null=True)
    ends = {
        f"{name}_{end}": (C(name) + sign * C(f"{name}_error") * width).clip(least, 1)
        for name, least in measures.items()
        for end, sign in (("low", -1), ("high", 1))
    }
    return means.select(
        *by, "ndcg", "recall", "coverage", "gain", "people", "scored", "enrolled", "offered", **ends
    ).with_columns(C(pl.Float64).round(4))


def _by_group(each: pl.DataFrame, groups: pl.DataFrame, scores: pl.DataFrame) -> pl.DataFrame:
    """A small group's figures would be noise, and could tell of one person."""
    members = each.join(groups, "person", maintain_order="left").sort("order", maintain_order=True)
    rows = _summary(members, (*ROW, "split", "group"))
    rows = rows.with_columns(hidden=_too_few("people", C("people") < LEAST_PEOPLE))
    if small := rows.filter("hidden", catalogue="all").n_unique(["split", "group"]):
        note(phrase("note.small_groups", count=small, least=LEAST_PEOPLE))
    of_scored = C("^(ndcg|recall|gain).*$", "scored")
    unscored = _too_few("scored", C("hidden") | (C("scored") < LEAST_PEOPLE))
    rows = rows.with_columns(unscored=unscored).with_columns(pl.when(~C("unscored")).then(of_scored))
    rows = rows.remove("hidden").drop("hidden", "unscored")
    everyone = rows.select(ROW).join(scores, ROW, maintain_order="left")
    return rows.with_columns(
        behind=C("ndcg_high") < everyone["ndcg_low"], seldom_enrolled=C("enrolled") < SELDOM * everyone["enrolled"]
    )


def _too_few(count: str, small: pl.Expr) -> pl.Expr:
    """The `small` groups. If even together they are few, the next too: else the whole less the rest would be theirs."""
    together = (C(count) * small).sum()
    next_smallest = pl.when(~small).then(count).rank("ordinal") == 1
    return (small | (together.is_between(1, LEAST_PEOPLE - 1) & next_smallest)).over(*ROW, "split")


def _note_unserved(groups: pl.DataFrame, method: str) -> None:
    for flag in ("behind", "seldom_enrolled"):
        flagged = groups.filter(flag, method=method, catalogue="all").select("split", "group")
        if names := [group_name(*row) for row in flagged.unique(maintain_order=True).rows()]:
            note(phrase(f"note.{flag}", method=method, groups=names))
