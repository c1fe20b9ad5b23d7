"""Pruned CART and RIPPER. Each fits on a frame and gives a predictor and its number of rules."""

import warnings

import numpy as np
import pandas as pd
import wittgenstein
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.tree import DecisionTreeClassifier


def read_frame(path):
    frame = pd.read_csv(path, na_values=["?"], keep_default_na=False)
    return frame.iloc[:, :-1], frame.iloc[:, -1].astype(str).to_numpy(dtype=object)


def pruned_cart(frame, decisions):
    """Cost-complexity pruning, its strength chosen by five inner folds. A leaf is a rule."""
    encoded = pd.get_dummies(frame, dummy_na=True)
    cells = encoded.to_numpy(np.float32)
    tree = DecisionTreeClassifier(random_state=0)
    alphas = np.unique(tree.cost_complexity_pruning_path(cells, decisions).ccp_alphas.clip(0))
    # Spread evenly over the logarithm of the tree's size; the smaller tree wins a tie.
    places = np.unique(np.geomspace(1, len(alphas), 14).round().astype(int))
    search = GridSearchCV(
        tree, {"ccp_alpha": alphas[-places]}, cv=KFold(5, shuffle=True, random_state=0)
    )
    tree = search.fit(cells, decisions).best_estimator_

    def predict(rows):
        rows = pd.get_dummies(rows, dummy_na=True).reindex(columns=encoded.columns, fill_value=0)
        return tree.predict(rows.to_numpy(np.float32))

    return predict, tree.get_n_leaves()


def ripper(frame, decisions):
    """As Cohen orders it: a rule set for each class from the rarest up, then a default rule."""
    *rarer, default = pd.Series(decisions).value_counts(ascending=True).index
    frame, rule_sets = _with_missing_as_value(frame), []
    with warnings.catch_warnings(action="ignore"):
        for decision in rarer:
            model = wittgenstein.RIPPER(random_state=0)
            model.fit(frame.reset_index(drop=True), decisions == decision, pos_class=True)
            rule_sets.append((decision, model))
            frame, decisions = frame[decisions != decision], decisions[decisions != decision]

    def predict(rows):
        rows = _with_missing_as_value(rows).reset_index(drop=True)
        predicted = np.full(len(rows), default, dtype=object)
        with warnings.catch_warnings(action="ignore"):
            for decision, model in reversed(rule_sets):
                predicted[np.array(model.predict(rows.copy()), dtype=bool)] = decision
        return predicted

    return predict, 1 + sum(len(model.ruleset_.rules) for _, model in rule_sets)


def _with_missing_as_value(frame):
    nominal = frame.select_dtypes(exclude="number").columns
    return frame.fillna(dict.fromkeys(nominal, "?")).astype(dict.fromkeys(nominal, object))
