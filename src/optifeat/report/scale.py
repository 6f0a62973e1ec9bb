"""Each metric's name, direction and unit."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scale:
    name: str
    sign: int = 1  # -1 where a lower score is better.
    factor: int = 100
    digits: int = 1
    highest: float = 1.0

    @property
    def title(self) -> str:
        return self.name[0].upper() + self.name[1:]

    @property
    def label(self) -> str:
        return f"{self.title} (%)" if self.factor == 100 else self.title

    @property
    def gain_unit(self) -> str:
        return f"points of {self.name}" if self.sign > 0 else f"{self.name} saved"

    def amount(self, gain: float) -> str:
        """Return a gain's size in words, such as "1.5 points of accuracy"."""
        size = f"{self.factor * abs(gain):.{self.digits}f}"
        if gain and not float(size):
            size = f"less than {10**-self.digits:g}"
        return f"{size} {'points of' if self.sign > 0 else 'in'} {self.name}"


SCALES = {
    "accuracy": Scale("accuracy"),
    "balanced_accuracy": Scale("balanced accuracy"),
    "f1_macro": Scale("macro F1"),
    "roc_auc": Scale("ROC AUC"),
    "loss": Scale("mean loss", sign=-1, factor=1, digits=3, highest=float("inf")),
}
