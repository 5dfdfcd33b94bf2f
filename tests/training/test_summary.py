import gnncap


def test_a_run_reads_as_a_few_lines():
    run = gnncap.train("graph8", depth=4, message_bits=[0, 0, 1, 0], steps=5)
    lines = {line[:16].strip(): line[16:] for line in str(run).splitlines()[1:]}
    assert lines["Test accuracy"].startswith(f"{run.test_accuracy:.1%} of nodes")
    assert lines["Ceiling"].startswith("31.9%: no network with this capacity and timing")
    assert lines["Constant guess"].startswith("5.6%")  # 2 of the 36 pairs of halves
    assert repr(run) == f"<Run gin on graph8, depth 4, width 32: accuracy {run.test_accuracy:.1%}>"


def test_each_ceiling_is_named_by_its_cause():
    assert "none applies, since a sum" in str(gnncap.train("graph8", steps=1))
    assert "without node ids" in str(gnncap.train("graph12", depth=2, anonymous=True, steps=1))


def test_a_diverged_run_has_no_accuracy_to_show():
    run = gnncap.train("graph8", learning_rate=1e9, steps=50)
    assert "try a lower learning rate" in str(run) and "accuracy" not in str(run) + repr(run)
