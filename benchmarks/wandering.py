"""Planted wandering found, and findings on untouched GeoLife tracks: python benchmarks/wandering.py GEOLIFE.csv.gz"""

import sys
import warnings
from datetime import timedelta

import numpy as np
import polars as pl
from planting import KINDS, plant

import dolbom

C = pl.col
EVERY_S, PLANTED = (2, 5, 10, 30, 60), 1500


def measure(fixes, seed):
    false = dolbom.tracks.wandering(fixes)
    days = fixes.with_columns(date=C("time").dt.date()).partition_by("person", "date", include_key=True)
    rng, parts, truth = np.random.default_rng(seed), [], []
    for n in range(PLANTED):
        kind, every_s = KINDS[n % len(KINDS)], EVERY_S[n % len(EVERY_S)]
        day = days[rng.integers(len(days))].drop("date").with_columns(person=pl.lit(str(n)))
        part, start = plant(day, kind, every_s, rng)
        parts.append(part)
        truth.append({"person": str(n), "path": kind, "every_s": every_s, "planted": start})
    found = pl.DataFrame(truth).join(dolbom.tracks.wandering(pl.concat(parts)), "person", how="left")
    in_time = (C("raised_at") - C("planted")).is_between(timedelta(0), timedelta(minutes=15))
    found = found.group_by("person", "path", "every_s").agg(found=in_time.any())
    months = len(days) / 30
    print(f"  found within 15 minutes: {found['found'].mean():.1%}")
    for by in ("path", "every_s"):
        print("   ", dict(found.group_by(by).agg(C("found").mean().round(3)).sort(by).rows()))
    print(f"  untouched, {months:.1f} person-months of days with fixes:")
    for (kind,), rows in false.group_by("kind"):
        keys = dict(rows["reason"].str.json_path_match("$.key").value_counts(sort=True).rows())
        print(f"    {kind}: {len(rows) / months:.2f} a month, {keys}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", dolbom.InputNote)
    measure(dolbom.read(sys.argv[1], "fixes", tz="Asia/Shanghai"), seed=2)
