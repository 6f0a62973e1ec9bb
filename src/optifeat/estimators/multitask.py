"""One transform for several tasks."""

from copy import deepcopy
from typing import Self, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_array

from optifeat.as_new import TrainingRows
from optifeat.criteria.base import Criterion, Evaluation
from optifeat.criteria.linear_risk import LinearRisk
from optifeat.errors import InputError
from optifeat.estimators.base import training_sample
from optifeat.estimators.learned import FamilyTransform
from optifeat.estimators.minimum_risk import features_or_default
from optifeat.families.base import Family
from optifeat.numerics.descent import split_flat
from optifeat.numerics.sampling import Seed
from optifeat.numerics.svm import linear_scores, winners


class MultiTaskFeatures(FamilyTransform):
    """The features with the least mean risk over tasks that each have their own linear classifier.

    This is Agarwal and Roth's section 5.3. Tasks weigh the same whatever their sizes, and may
    have different classes. For a new task, train any classifier on the output of `transform`.

    Parameters
    ----------
    features : Family, default=None
        By default `TanhFeatures()`.
    loss : "logistic" or "squared", default="logistic"
        The loss of the linear classifier.
    penalty : float, default=0.5
        The weight of each classifier's `|w|^2`, against the loss summed over its rows.
    n_starts : int, default=3
        The start that ends with the lowest penalised risk is kept.
    max_iter : int, default=1000
        Steps allowed to each start.
    tol : float, default=1e-06
        A start ends once a step lowers the risk by less than this.
    verbose : bool, default=False
        Print progress to standard error.
    random_state : int or RandomState, default=None
        Seeds the starts.

    Attributes
    ----------
    tasks_ : array of shape (n_tasks,)
        The sorted names of the tasks.
    task_classes_ : list of arrays
        Each task's class labels, sorted.
    coefs_ : list of arrays
        Each task's classifier weights.
    intercepts_ : list of arrays
        Each task's intercepts.
    family_ : Family
        The prepared family.
    theta_ : array
        Its parameters, which act on the standardised columns.
    history_ : array of shape (n_steps,)
        The kept start's penalised risk, step by step.
    n_iter_ : int
        The steps that the search took.

    References
    ----------
    S. Agarwal and D. Roth. *Minimum Risk Feature Transformations*, section 5.3.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat import MultiTaskFeatures, TanhFeatures
    >>> X, y = load_wine(return_X_y=True)
    >>> tasks = ["even", "odd"] * (len(y) // 2)
    >>> model = MultiTaskFeatures(TanhFeatures(2), random_state=0).fit(X, y, tasks)
    >>> model.tasks_.tolist()
    ['even', 'odd']
    >>> model.predict(X[:2], tasks[:2]).tolist()
    [0, 0]
    """

    holds_rows_out = False
    _training_rows: TrainingRows

    def __init__(
        self,
        features: Family | None = None,
        *,
        loss: str = "logistic",
        penalty: float = 0.5,
        n_starts: int = 3,
        max_iter: int = 1000,
        tol: float = 1e-6,
        verbose: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.features = features
        self.loss = loss
        self.penalty = penalty
        self.n_starts = n_starts
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, tasks: ArrayLike | None = None) -> Self:
        """Learn from the rows of all tasks. `tasks` names each row's; by default there is one."""
        _, sample = training_sample(self, X, y)
        rows, labels = sample.rows, sample.labels
        names = np.zeros(len(rows), dtype=int) if tasks is None else _task_names(tasks, len(rows))
        self.tasks_, numbers = np.unique(names, return_inverse=True)
        self._training_rows.arguments["tasks"] = numbers
        self.task_classes_ = []
        for number, name in enumerate(self.tasks_.tolist()):
            members = numbers == number
            present, labels[members] = np.unique(labels[members], return_inverse=True)
            if len(present) < 2:
                raise InputError(f"Task {name!r} holds 1 class; at least 2 are needed.")
            self.task_classes_.append(self.classes_[present])

        solution = self._learn(
            features_or_default(self.features),
            TaskAverage(LinearRisk(self.loss, penalty=self.penalty), numbers),
            sample,
            n_starts=self.n_starts,
            max_iter=self.max_iter,
            tol=self.tol,
            random_state=self.random_state,
        )
        weights = cast(TaskAverage, solution.criterion).split(solution.weights)
        self.coefs_ = [own[:-1].T for own in weights]
        self.intercepts_ = [own[-1] for own in weights]
        return self

    def predict(self, X: ArrayLike, tasks: ArrayLike | None = None) -> np.ndarray:
        """Return each row's class by its task's classifier. A lone task needs no naming."""
        z = np.asarray(self.transform(X))
        if tasks is None and len(self.tasks_) > 1:
            raise InputError(f"Give tasks, to say which of {len(self.tasks_)} each row belongs to.")
        names = self.tasks_.repeat(len(z)) if tasks is None else _task_names(tasks, len(z))
        for name in set(names.tolist()) - set(self.tasks_.tolist()):
            raise InputError(
                f"Task {name!r} was not seen in fit. Train a classifier on transform(X) for it."
            )
        predicted = np.empty(len(z), dtype=self.classes_.dtype)
        for name, classes, coef, intercept in zip(
            self.tasks_, self.task_classes_, self.coefs_, self.intercepts_, strict=True
        ):
            members = names == name
            predicted[members] = classes[winners(linear_scores(z[members], coef, intercept))]
        return predicted


def _task_names(tasks: ArrayLike, n_rows: int) -> np.ndarray:
    if np.shape(tasks) != (n_rows,):
        raise InputError(
            f"tasks must name a task for each of the {n_rows} rows; its shape is {np.shape(tasks)}."
        )
    names = check_array(tasks, dtype=None, ensure_2d=False, input_name="tasks")
    if names.dtype == object and len({isinstance(name, str) for name in names}) > 1:
        raise InputError("tasks must be all text or all numbers, with none missing.")
    return names


class TaskAverage(Criterion):
    """The mean of a criterion over tasks, each with its own weights (Agarwal and Roth's 5.3).

    `tasks` numbers each row's task from 0, and the labels run from 0 within each task.
    """

    def __init__(self, criterion: Criterion, tasks: np.ndarray) -> None:
        self.criterion = criterion
        self.tasks = tasks

    def start(self, z: np.ndarray, labels: np.ndarray) -> np.ndarray:
        members = [np.flatnonzero(self.tasks == task) for task in range(self.tasks.max() + 1)]
        self._parts = [(deepcopy(self.criterion), rows) for rows in members]
        firsts = [criterion.start(z[rows], labels[rows]) for criterion, rows in self._parts]
        self._shapes = [first.shape for first in firsts]
        return np.concatenate(firsts, axis=None)

    def split(self, weights: np.ndarray) -> list[np.ndarray]:
        """Return each task's weights."""
        return split_flat(weights, self._shapes)

    def evaluate(self, z: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Evaluation:
        total, grad_z, grad_weights = 0.0, np.empty(z.shape), []
        for (criterion, rows), own in zip(self._parts, self.split(weights), strict=True):
            value, grad_z[rows], grad_own = criterion.evaluate(z[rows], labels[rows], own)
            total += value
            grad_weights.append(grad_own)
        count = len(self._parts)
        return Evaluation(
            total / count, grad_z / count, np.concatenate(grad_weights, axis=None) / count
        )
