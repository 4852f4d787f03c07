"""What an analyst would write in place of `leafwise analyze`: TELCO.csv PICTURE.png"""

import sys

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_selection import mutual_info_classif
from sklearn.metrics import RocCurveDisplay
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier, plot_tree

table = pd.read_csv(sys.argv[1], na_values=" ").drop(columns="customerID")
y = table.pop("Churn") == "Yes"
x = pd.get_dummies(table).fillna(0)
print(
    pd.Series(mutual_info_classif(x, y, discrete_features=x.dtypes == "bool"), x.columns).nlargest(
        10
    )
)

folds, sizes = StratifiedKFold(10, shuffle=True, random_state=0), {"max_leaf_nodes": [4, 8, 12, 16]}
tree = GridSearchCV(DecisionTreeClassifier(min_samples_leaf=20), sizes, scoring="neg_log_loss")
figure, (left, right) = plt.subplots(1, 2, figsize=(18, 8))
for name, model in (("tree", tree), ("booster", HistGradientBoostingClassifier())):
    scores = cross_val_predict(model, x, y, cv=folds, method="predict_proba")[:, 1]
    RocCurveDisplay.from_predictions(y, scores, name=name, ax=right)
plot_tree(tree.fit(x, y).best_estimator_, feature_names=list(x.columns), ax=left)
figure.savefig(sys.argv[2])
