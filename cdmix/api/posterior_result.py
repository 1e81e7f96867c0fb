"""What `posterior` returns."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cdmix.api import posterior_files
from cdmix.counting.working_scale import working_scale
from cdmix.data.dataset import Dataset
from cdmix.data.gaps import gap_details
from cdmix.data.shifts import Shift, by_regime
from cdmix.graphs import drawing
from cdmix.graphs.consensus import TIE, consensus_edges
from cdmix.graphs.graph import Graph
from cdmix.graphs.knowledge import Knowledge
from cdmix.graphs.ranking import as_ranking
from cdmix.graphs.sample import GraphSample, Probabilities
from cdmix.io.graphs import write_graph
from cdmix.render.posterior_text import indirect_causes, probable_arcs
from cdmix.runtime.arrays import Floats, Mask
from cdmix.runtime.names import counted
from cdmix.runtime.ranges import check_settings
from cdmix.runtime.results import Listing, Part, Result, grouped
from cdmix.scores.signs import signed

if TYPE_CHECKING:
    import pandas as pd

    from cdmix.effects.basis import Averaged
    from cdmix.effects.prediction import Prediction
    from cdmix.effects.question import Question, States

_DECIMALS = 12  # In files. Later digits are rounding error.


class Change(NamedTuple):
    """An arc or a path that is more probable than not under some values of ess only."""

    kind: str
    source: str
    target: str
    probabilities: tuple[float, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(Result):
    """Probabilities averaged over all DAGs, as `posterior` returns them. In every table, each row is a cause.

    Attributes:
        arcs: The probability that one variable is a direct cause of another, as a DataFrame.
        paths: The probability that it is a cause, direct or not.
        arc_errors, path_errors: Their standard errors from sampling.
        method: "exact" or "mcmc".
        graphs: DAGs drawn from the posterior.
        shifts: The variables that work differently in each regime that did not target them.
        notes: Sentences that a reader of the figures needs.
        alternatives, sensitivity: The results for any further values of `ess`, and the conclusions that they change.
        parts: For data with gaps or weights, the posteriors of which this is the mean, most typical first.

    Example:
        >>> cases = cdmix.simulate("asia", observe=1000, manipulate={"smoke": 1000})
        >>> graph, probabilities = cdmix.posterior(cases, columns=["smoke", "bronc"]).consensus()
        >>> [str(edge) for edge in graph.edges]
        ['smoke -> bronc']
    """

    method: str
    data: Dataset
    ess: float
    structure_prior: str
    graphs: GraphSample
    arc_estimate: Probabilities
    path_estimate: Probabilities
    notes: tuple[str, ...] = ()
    alternatives: tuple[Posterior, ...] = ()
    found_shifts: tuple[Shift, ...] = ()
    provenance: dict[str, Any] = field(default_factory=lambda: {"model": "paper"})
    parts: tuple[Posterior, ...] = ()

    def __repr__(self) -> str:
        return f"<Posterior: {self.method}, over DAGs on {len(self.data.variables):,} variables>"

    def _parts(self) -> Iterator[Part]:
        figures = self.data.variables, self.arc_estimate.probability, self.path_estimate.probability, self.graphs
        yield from (probable_arcs(*figures), indirect_causes(*figures))
        if changes := [(*change[:3], *change.probabilities) for change in self.changes()]:
            header = ("kind", "from", "to", *(f"ess {each.ess:g}" for each in self.by_ess))
            yield Listing(header, changes, range(3), "These conclusions depend on the prior:")
        elif self.alternatives:
            yield "The same arcs and paths are more probable than not under every value of ess."
        yield from (self.summary(), grouped(self.notes))

    def _notebook_parts(self) -> Iterator[Part]:
        graph, probabilities = self.consensus()
        if drawing.fits_notebook(graph):
            yield drawing.for_notebook(graph, probabilities)
        yield from self._parts()

    @cached_property
    def arcs(self) -> "pd.DataFrame":
        """The probability that one variable is a direct cause of another."""
        return self._frame(self.arc_estimate.probability)

    @cached_property
    def paths(self) -> "pd.DataFrame":
        """The probability that one variable causes another, directly or not."""
        return self._frame(self.path_estimate.probability)

    @cached_property
    def arc_errors(self) -> "pd.DataFrame":
        """Standard errors, which are 0 for the exact method."""
        return self._frame(self.arc_estimate.error)

    @cached_property
    def path_errors(self) -> "pd.DataFrame":
        """The standard error of each of the `paths`, from sampling."""
        return self._frame(self.path_estimate.error)

    @property
    def model(self) -> str:
        return str(self.provenance["model"])

    @property
    def shifts(self) -> dict[str, list[str]]:
        """The variables that were found to work differently in each regime, though it did not name them as targets."""
        return by_regime(self.found_shifts)

    @property
    def max_parents(self) -> int | None:
        return self.graphs.max_parents

    @property
    def sensitivity(self) -> "pd.DataFrame":
        """The `changes`, with a column for each value of ess."""
        import pandas as pd

        rows = [(*change[:3], *change.probabilities) for change in self.changes()]
        return pd.DataFrame(rows, columns=["kind", "from", "to", *(result.ess for result in self.by_ess)])

    @property
    def by_ess(self) -> tuple[Posterior, ...]:
        return (self, *self.alternatives)

    def predict(
        self, target: str, *, do: "States" = None, given: "States" = None, level: float = 0.95, seed: int = 0
    ) -> "Prediction":
        """The distribution of `target` when `do` is set and `given` is seen, as `cdmix.predict` gives it."""
        from cdmix.effects.basis import answer
        from cdmix.effects.question import Question

        check_settings(seed=seed)
        question = Question.of(self.data, target, do, given, level)
        if self.parts:
            from cdmix.completion.answers import pooled_prediction
            from cdmix.completion.samples import FOR_AN_ESTIMATE

            some = self.parts[:: max(1, len(self.parts) // FOR_AN_ESTIMATE)]
            answers = [part.predict(target, do=do, given=given, level=level, seed=seed) for part in some]
            return pooled_prediction(self.data, answers)
        return answer(self.data, question, self.model, self.ess, lambda: self.averaged(question, seed))

    def averaged(self, question: "Question", seed: int) -> "Averaged":
        """Equation 10 over the sampled DAGs, with its notes."""
        from cdmix.effects.model_average import model_average, sampled_dags

        known = Knowledge(**self.provenance.get("settings", {}).get("knowledge", {}))
        dags = sampled_dags(self.graphs, self.arc_estimate.probability if self.method == "exact" else None, known)
        limit = "" if self.max_parents is None else f" with at most {self.max_parents} parents for a variable"
        how = f"The model average is over {len(self.graphs):,} DAGs drawn from the posterior{limit}."
        average = model_average(self.data, dags, question, self.model, self.found_shifts, self.ess, seed)
        return average, (how, *self.notes)

    def summary(self) -> str:
        """What was averaged, and how."""
        count, limit = len(self.data.variables), self.max_parents
        how = "Exact average over all DAGs" if self.method == "exact" else "MCMC average over DAGs"
        parents = "no limit on parents" if limit is None else f"at most {counted(limit, 'parent')} each"
        drawn = "Paths are" if self.method == "exact" and not self.parts else "Arcs and paths are"
        error = max(self.arc_estimate.error.max(), self.path_estimate.error.max())
        prior = f"a {self.structure_prior} structure prior"
        priors = f" and {prior}" if self.data.continuous else f", {prior} and ess {self.ess:g}"
        return (
            f"{how} on {counted(count, 'variable')}, with {parents}, "
            f"the {self.model} model{priors}.\n"
            f"{drawn} estimated from {len(self.graphs):,} sampled DAGs, with standard errors up to {error:.4f}."
        )

    def changes(self) -> list[Change]:
        """The conclusions that depend on ess: those whose probability crosses 1/2, by more than sampling explains."""
        names, found = self.data.variables, []
        arcs, paths = [r.arc_estimate for r in self.by_ess], [r.path_estimate for r in self.by_ess]
        for kind, estimates in ("arc", arcs), ("path", paths):
            values, errors = np.array(estimates).swapaxes(0, 1)
            crosses = (values.max(axis=0) > 0.5 + TIE) & (values.min(axis=0) <= 0.5 + TIE)
            moves = np.ptp(values, axis=0) > 4 * errors.max(axis=0) + TIE
            found += [
                Change(kind, names[a], names[b], tuple(values[:, a, b].tolist()))
                for a, b in np.argwhere(crosses & moves)
            ]
        return found

    def consensus(self) -> tuple[Graph, dict[tuple[str, str], float]]:
        """The edges that are more probable than not, and the probability of each. It need not be a DAG."""
        names = self.data.variables
        edges = consensus_edges(names, *self.arc_estimate)
        details = {"shifts": self.shifts, **gap_details(self.data), **self.provenance}
        graph = Graph.of("cpdag", names, edges, targets=self.data.targets, notes=self.notes, details=details)
        graph = graph if self.model == "paper" else signed(graph, self._sample)
        return graph, {edge[:2]: round(min(weight, 1.0), _DECIMALS) for edge, weight in edges.items()}

    def to_json(self) -> dict[str, Any]:
        result = {
            "method": self.method,
            "structure_prior": self.structure_prior,
            "ess": self.ess,
            "max_parents": self.max_parents,
            "variables": list(self.data.variables),
            "arcs": self._nested(self.arc_estimate.probability),
            "paths": self._nested(self.path_estimate.probability),
            "arc_errors": self._nested(self.arc_estimate.error),
            "path_errors": self._nested(self.path_estimate.error),
            "sampled_graphs": len(self.graphs),
            "doubtful_arcs": self._pairs(self.graphs.doubtful_arcs),
            "doubtful_paths": self._pairs(self.graphs.doubtful_paths),
            "notes": list(self.notes),
            "shifts": self.shifts,
            **({"transforms": working_scale(self._sample).described()} if self.data.continuous else {}),
            **gap_details(self.data),
            **self.provenance,
        }
        if self.alternatives:
            result["alternatives"] = [other.to_json() for other in self.alternatives]
            result["sensitivity"] = [
                {"kind": kind, "from": a, "to": b, "probabilities": [round(value, _DECIMALS) for value in values]}
                for kind, a, b, values in self.changes()
            ]
        return result

    def write(self, path: str | os.PathLike[str], *, consensus: bool = False) -> None:
        """Write the probabilities as JSON, CSV or a heat map, or else the consensus graph, as `-o` does."""
        suffix = posterior_files.check_file(path, consensus)
        if consensus or suffix in posterior_files.GRAPH_ONLY:
            graph, weights = self.consensus()
            write_graph(graph, path, weights=weights)
        elif suffix in (".json", ".csv"):
            posterior_files.write_figures(path, suffix, self.to_json())
        else:
            caption = self.summary().splitlines()[0]
            arcs, doubts = self.arc_estimate.probability, self.graphs.doubtful_arcs
            posterior_files.write_heat_map(path, suffix, self.data, arcs, doubts, caption)

    @property
    def _sample(self) -> Dataset:
        return self.parts[0].data if self.parts else self.data

    def _frame(self, values: Floats) -> "pd.DataFrame":
        import pandas as pd

        names = self.data.variables
        return pd.DataFrame(values, pd.Index(names, name="from"), pd.Index(names, name="to"), copy=True)

    def _nested(self, values: Floats) -> dict[str, dict[str, float]]:
        return as_ranking(self.data.variables, values.round(_DECIMALS))

    def _pairs(self, marked: Mask) -> list[list[str]]:
        return [[self.data.variables[a], self.data.variables[b]] for a, b in np.argwhere(marked)]
