"""The forecast: where cases are likely to rise, each region's fan, and the method's record."""

from collections import defaultdict
from datetime import date
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_POST, require_safe

from dolbom.brief.infection import LIKELY, STALE
from dolbom.service import clock
from dolbom.service.access import Viewer
from dolbom.service.console.maps import ground
from dolbom.service.downloads import download
from dolbom.service.infection import forecasts
from dolbom.service.web import page
from dolbom.words import phrase, say

LISTED = 10


@require_safe
@page(*forecasts.ROLES)
def outlook(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    kept = forecasts.latest(viewer)
    shown: dict[str, Any] = {"kept": kept, "it": kept.page, "job": kept.job}
    if it := kept.page:
        end = request.GET["week"] if request.GET.get("week") in it["ends"] else it["ends"][it["horizon"]]
        rows = [row | _worded(row["chance"]) for row in forecasts.week(it, it["ends"].index(end))]
        region = request.GET["region"] if request.GET.get("region") in it["names"] else rows[0]["region"]
        fan, counts = _of_region(it["fans"][0]["figure"], it["lines"], region)
        shown |= {
            "end": end,
            "rows": rows if "all" in request.GET else rows[:LISTED],
            "rising": [row["region"] for row in rows if row["trend"] == "rise"],
            "likely": LIKELY,
            "region": region,
            "fan": {"title": say(phrase("ahead.fan", region=region)), "figure": fan},
            # The forecast's lines open with the latest count, which is no forecast.
            "counts": [
                row if row["date"] in it["ends"] else {"date": row["date"], "cases": row["cases"]} for row in counts
            ],
            "old": clock.today() - date.fromisoformat(it["last"]) > STALE,
        }
        if it["record"]:
            chart, lines = it["record"]["charts"][0]
            figure, shown["past_counts"] = _of_region(chart["figure"], lines, region)
            shown["past"] = {"title": say(phrase("ahead.past", region=region)), "figure": figure}
        if it["outlines"] and not request.headers.get("HX-Request"):
            chances = [(row["region"], row["chance"], row["median"]) for row in rows]
            shown |= {"ground": ground(places=False), "chances": chances}
    return render(request, "console/forecast/outlook.html", shown)


def _worded(chance: float) -> dict[str, str]:
    trend = "rise" if chance >= LIKELY else "no_rise" if chance <= 1 - LIKELY else "unclear"
    return {"trend": trend, "percent": f"{'≥' * (chance >= 0.99)}{'≤' * (chance <= 0.01)}{chance:.0%}"}


def _of_region(figure: dict[str, Any], lines: dict[str, Any], region: str) -> tuple[dict[str, Any], list[Any]]:
    """One figure serves every region: a trace's `meta` names its counts. With it come its rows, the latest first."""
    known = region in lines["region"]
    traces = [it | {"y": lines[it["meta"]][lines["region"].index(region)] if known else []} for it in figure["data"]]
    rows: dict[str, dict[str, Any]] = defaultdict(dict)
    for trace in traces:
        for day, count in zip(trace["x"], trace["y"], strict=False):
            rows[day] |= {"date": day, trace["meta"]: count}
    return figure | {"data": traces}, [rows[day] for day in sorted(rows, reverse=True)]


@require_POST
@page(*forecasts.ROLES)
def refresh(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    forecasts.refresh(viewer)
    return HttpResponseRedirect("/forecast")


@require_safe
@page(*forecasts.ROLES)
def to_share(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    file = forecasts.to_share(viewer)
    return download("forecast.xlsx", file) if file else HttpResponseRedirect("/forecast")


urlpatterns = [path("forecast", outlook), path("forecast/refresh", refresh), path("forecast.xlsx", to_share)]
