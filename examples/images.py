"""
A ResNet on votes for images
============================

Three simulated annotators label the digits, and a ResNet is trained from scratch on their
majority vote and on the likelihood of all their votes. It needs the torch extra, and two minutes.
"""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from sklearn_iaa.datasets import simulate_votes
from sklearn_iaa.nn import NoisyNetClassifier, ResNet

digits = load_digits()
images = (digits.images * 255 / 16).astype(np.uint8)
X_train, X_test, y_train, y_test = train_test_split(images, digits.target, random_state=0)

# Three simulated annotators, each right 60% of the time.
T = 0.6 * np.eye(10) + 0.4 * (1 - np.eye(10)) / 9
votes = simulate_votes(y_train, T, n_annotators=3, random_state=0)

for loss in "majority", "likelihood":
    # For photographs, add module__weights="pretrained" and module__image_size=64.
    model = NoisyNetClassifier(ResNet, loss=loss, max_epochs=6, random_state=0)
    print(f"{loss}: test accuracy {model.fit(X_train, votes).score(X_test, y_test):.3f}")
