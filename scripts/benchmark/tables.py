"""The tables. Each yields its header and then its rows.

The sides take turns and each keeps its best round, since noise only ever slows a run.
"""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean

from graph import BATCH
from sides import THREADS, Circlet, Run, first_step, start_peer, steady_rate

Rows = Iterator[list[str]]


def mib(size: int) -> str:
    return f"{size / 2**20:,.1f}"


def best_rate(runs: tuple[Run, ...]) -> float:
    return max(float(run.report["samples_per_second"]) for run in runs)


def training(models: list[Circlet], args: Namespace) -> Rows:
    """Training at batch 32 on 2 threads: circlet as a whole process, the peers in their steady state."""
    peak = ["Share of the FMA peak"] if args.peak_gflops else []
    yield ["Model", "circlet, samples/s", "Fastest peer", "Peer, samples/s", "Ratio", *peak]
    ratios = []
    with ExitStack() as stack:
        peers = [stack.enter_context(start_peer(name)) for name in args.peers]
        for peer in peers:  # their start-up would compete with the first runs
            steady_rate([peer], models[0].model, 0)
        for circlet in models:
            epochs = circlet.size_training(args.seconds)
            own, (best, name) = 0.0, (0.0, "")
            for _ in range(args.rounds):
                own = max(own, circlet.samples * epochs / circlet.train(epochs).seconds)
                for peer in peers:
                    best, name = max((best, name), (steady_rate([peer], circlet.model, args.seconds), peer.name))
            ratios.append(own / best)
            row = [circlet.model.stem, f"{own:,.0f}", name, f"{best:,.0f}", f"{own / best:.2f}"]
            if peak:  # a multiply-add is two operations, and the backward pass has two for each forward one
                row.append(f"{6 * circlet.run('inspect').report['macs'] * own / (args.peak_gflops * 1e9):.0%}")
            yield row
    yield ["Geometric mean", "", "", "", f"{geometric_mean(ratios):.2f}", *[""] * len(peak)]


def startup(models: list[Circlet], args: Namespace) -> Rows:
    """From launch to the end of the first step, and the peak RSS by then. circlet's run also writes the model."""
    yield ["Model", "circlet, s", "circlet, MiB", *(f"{name}, {unit}" for name in args.peers for unit in ("s", "MiB"))]
    for circlet in models:
        circlet.write_data(BATCH)
        rounds = [
            [circlet.train(1), *(first_step(name, circlet.model) for name in args.peers)] for _ in range(args.rounds)
        ]
        row = [circlet.model.stem]
        for runs in zip(*rounds, strict=True):
            row += [f"{min(run.seconds for run in runs):.3f}", mib(min(run.rss_bytes for run in runs))]
        yield row


def inference(models: list[Circlet], args: Namespace) -> Rows:
    """`circlet predict` on 2 threads as a whole process, and LiteRT with XNNPACK at batch 1 in its steady state."""
    yield ["Model", "circlet, samples/s", "LiteRT's faster setup", "LiteRT, samples/s", "Ratio"]
    ratios = []
    with ExitStack() as stack:
        setups = {
            f"{THREADS} threads": [stack.enter_context(start_peer("litert"))],
            f"{THREADS} processes": [stack.enter_context(start_peer("litert", 1)) for _ in range(THREADS)],
        }
        for peers in setups.values():  # their start-up would compete with the first runs
            steady_rate(peers, models[0].model, 0)
        for circlet in models:
            circlet.size_prediction(args.seconds)
            own, (best, name) = 0.0, (0.0, "")
            for _ in range(args.rounds):
                own = max(own, circlet.samples / circlet.predict().seconds)
                for setup, peers in setups.items():
                    best, name = max((best, name), (steady_rate(peers, circlet.model, args.seconds), setup))
            ratios.append(own / best)
            yield [circlet.model.stem, f"{own:,.0f}", name, f"{best:,.0f}", f"{own / best:.2f}"]
    yield ["Geometric mean", "", "", "", f"{geometric_mean(ratios):.2f}"]


def scaling(models: list[Circlet], args: Namespace) -> Rows:
    """circlet's training loop in samples/s: by threads at batch 32, and by batch on 2 threads."""
    yield ["Model", "1 thread", "2 threads", "Ratio", "Batch 8", "Batch 256", "Ratio"]
    for circlet in models:
        row = [circlet.model.stem]
        for pair in (((1, BATCH), (THREADS, BATCH)), ((THREADS, 8), (THREADS, 256))):
            epochs = circlet.size_training(args.seconds, max(batch for _, batch in pair))
            rounds = [
                [circlet.train(epochs, threads=threads, batch=batch) for threads, batch in pair]
                for _ in range(args.rounds)
            ]
            first, second = map(best_rate, zip(*rounds, strict=True))
            row += [f"{first:,.0f}", f"{second:,.0f}", f"{second / first:.2f}"]
        yield row


def memory(models: list[Circlet], args: Namespace) -> Rows:
    """Training without and with a memory budget, in MiB. Peak RSS is that of a run on one batch."""
    yield ["Model", "Planned", "RSS", "Budget", "Planned with it", "RSS with it", "Slowdown", "Estimated slowdown"]
    for circlet in models:
        if not (budget := args.budget.get(circlet.model.stem)):
            continue
        flags = ["--memory-budget", budget]
        circlet.write_data(BATCH)
        free, held = (
            [mib(run.report["planned_bytes"]), mib(run.rss_bytes)]
            for run in (circlet.train(1), circlet.train(1, *flags))
        )
        epochs = circlet.size_training(args.seconds)
        rounds = [(circlet.train(epochs), circlet.train(epochs, *flags)) for _ in range(args.rounds)]
        fast, slow = map(best_rate, zip(*rounds, strict=True))
        estimate = circlet.run("plan-memory", *circlet.data_flags(), *flags).report["estimated_slowdown"]
        yield [circlet.model.stem, *free, budget, *held, f"{fast / slow:.2f}", f"{estimate:.2f}"]


def int8(models: list[Circlet], args: Namespace) -> Rows:
    """circlet's training loop in samples/s, on NAME.tflite and on the --int8 model given for it."""
    yield ["Model", "Float", "Quantized", "Ratio"]
    for circlet in models:
        if not (path := args.int8.get(circlet.model.stem)):
            continue
        epochs = circlet.size_training(args.seconds)
        sides = (circlet, replace(circlet, model=Path(path)))
        rounds = [[side.train(epochs) for side in sides] for _ in range(args.rounds)]
        plain, quantized = map(best_rate, zip(*rounds, strict=True))
        yield [circlet.model.stem, f"{plain:,.0f}", f"{quantized:,.0f}", f"{quantized / plain:.2f}"]


def ranks(models: list[Circlet], args: Namespace) -> Rows:
    """circlet's training loop in samples/s, as one process of two threads and as two MPI ranks of one."""
    yield ["Model", "2 threads", "2 ranks", "Ratio"]
    for circlet in models:
        epochs = circlet.size_training(args.seconds)
        launched = replace(circlet, ranks=THREADS)
        rounds = [(circlet.train(epochs), launched.train(epochs, threads=1)) for _ in range(args.rounds)]
        alone, together = map(best_rate, zip(*rounds, strict=True))
        yield [circlet.model.stem, f"{alone:,.0f}", f"{together:,.0f}", f"{together / alone:.2f}"]


TABLES = {table.__name__: table for table in (training, startup, inference, scaling, memory, int8, ranks)}
