"""promtool judges the alert rules."""

import yaml

from monitoring import alert_rules
from project import SOURCE, run

CASES = SOURCE / "tests/deploy/alerts_test.yml"


def test_the_rules_fire_when_they_should():
    assert "SUCCESS" in run("promtool", "test", "rules", CASES)


def test_each_rule_is_seen_both_firing_and_quiet():
    seen = {(check["alertname"], bool(check.get("exp_alerts")))
            for case in yaml.safe_load(CASES.read_text())["tests"] for check in case["alert_rule_test"]}
    assert seen == {(rule["alert"], fires) for rule in alert_rules() for fires in (True, False)}
