from benchmarks.damaged_reports import outcomes


def test_a_damaged_report_is_refused_or_judged_as_before():
    found = outcomes(300)
    assert set(found) <= {"refused", "judged as before"}
    assert found["refused"] > 250
