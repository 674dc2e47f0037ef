"""The self-check runs over every built-in rule, and catches their mutants."""

import pytest
from rule_driver import drive

SHARDS = 4

# These need a body, a spelling, or sizes and constants that their patterns do not state. Each has graphs of
# its own in test_default_passes.py, test_decoder_fusions.py, test_convert*.py, catalogue/, tests/legalize or
# ONNX's tests.
UNREACHED = """
    BatchToSpaceFusion BinarizeWeights CancelTransposes ConvToBinaryConv ConvertGather7ToGather1
    ConvertNMS1ToNMS5 ConvertNMS3ToNMS5 ConvertNMS4ToNMS5 ConvertNMSToNMSIEInternal
    ConvertQuantizeDequantize ConvertTensorIteratorToGRUSequence ConvertTensorIteratorToLSTMSequence
    ConvertTensorIteratorToRNNSequence ConvertTopK3 DepthToSpaceFusion
    DisableConvertConstantFoldingOnConstPath FoldCastsIntoRMSNorm FoldDensify FoldDequantize
    FoldReshapeTarget FuseCache FuseFoldedGelu FuseInstanceNorm FusePartialRotation FuseRMSNorm
    FuseRepeatedHeads FuseRoPE
    FuseRotaryEmbedding Gelu7Downgrade InlineKnownIf Proposal1Scales Proposal4Scales QLinearAsDequantized
    RepeatingAsConcat ResolveCustomOps ShuffleChannelsFusion SlicesAsSplit SpaceToBatchFusion
    ExpandOperands IntegersAsWider IteratorAsLoop LoopAsWhile PowInOneType ScanAsLoop SizeQuotientInI32
    SuppressionAsOnnx SuppressionAsOpenvino UnrollScan
"""


@pytest.mark.parametrize("shard", range(SHARDS))
def test_each_built_in_rule_passes_its_self_check(shard):
    result = drive("check", shard, SHARDS, 40)
    verdicts = [line.split()[:2] for line in result.stdout.splitlines()]
    assert len(verdicts) > 300 / SHARDS
    assert [name for name, verdict in verdicts if verdict == "different"] == [], result.stderr
    assert {name for name, verdict in verdicts if verdict == "incomplete"} <= set(UNREACHED.split())


def test_the_self_check_catches_built_in_rules_that_forget_an_attribute():
    mutants = [line.split() for line in drive("mutants", 0, 1).stdout.splitlines()]
    # These two rules fire only where axes are listed, and the attribute then means nothing.
    right = {("MeanAsSumOfAxes", "ReduceSum"), ("SumAsMeanOfAxes", "ReduceMean")}
    harmless = {(rule, f"{made}.noop_with_empty_axes") for rule, made in right}
    harmless.add(("PickingAsGather", "Interpolate4.cube_coeff"))  # which no mode that only picks reads
    assert len(mutants) > 50
    assert {(rule, slip) for rule, slip, verdict in mutants if verdict != "different"} <= harmless
