from centre import resident
from django.utils import timezone

from dolbom.service import attention
from dolbom.service.night import jobs


def test_a_log_that_waits_to_be_judged_is_not_called_missing():
    resident()(query=f"lat=37.5&lon=127&timestamp={timezone.now().timestamp():.0f}")
    jobs.run(jobs.ask("brief").pk)
    missing = {it["name"]: it["missing"] for it in attention.latest_brief().sections}
    assert (missing["tracks"], missing["home"]) == ([], ["events"])
