"""
Fine-tuning a text encoder on votes
===================================

A pretrained Hugging Face encoder learns to sort support messages, from the votes of three
simulated annotators. The model and the tokenizer's output are passed as they are. It needs the
torch extra and transformers, downloads 90 MB, and takes about a minute on a CPU.
"""

from itertools import product

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from sklearn_iaa.datasets import simulate_votes
from sklearn_iaa.nn import NoisyNetClassifier

NAME = "sentence-transformers/all-MiniLM-L6-v2"
SUBJECTS = {
    "account": ["password", "login", "username", "profile", "security code", "sign-in"],
    "billing": ["invoice", "refund", "payment", "receipt", "credit card", "bill"],
    "shipping": ["parcel", "delivery", "courier", "tracking number", "shipment", "package"],
}
FORMS = ["I need help with my {}", "Something is wrong with the {}", "A question about my {}"]
ENDINGS = [".", ", please.", ". It is urgent.", ". Thank you."]


def messages(subjects: slice) -> tuple[list[str], np.ndarray]:
    pairs = [
        (form.format(subject) + ending, topic)
        for topic, words in SUBJECTS.items()
        for subject, form, ending in product(words[subjects], FORMS, ENDINGS)
    ]
    return [text for text, _ in pairs], np.array([topic for _, topic in pairs])


# The test messages are about subjects that training never mentions.
(texts, topics), (test_texts, test_topics) = messages(slice(4)), messages(slice(4, None))
votes = simulate_votes(topics, 0.55 * np.eye(3) + 0.15, n_annotators=3, random_state=0)

tokenizer = AutoTokenizer.from_pretrained(NAME)
torch.manual_seed(0)  # for the new last layer
encoder = AutoModelForSequenceClassification.from_pretrained(NAME, num_labels=len(votes.classes))

model = NoisyNetClassifier(
    encoder, optimizer=torch.optim.AdamW, lr=1e-4, batch_size=16, max_epochs=4, random_state=0
)
model.fit(tokenizer(texts, padding=True), votes)

print(f"The majority vote is right for {np.mean(votes.majority == topics):.0%} of the messages")
accuracy = model.score(tokenizer(test_texts, padding=True), test_topics)
print(f"The encoder is right for {accuracy:.0%} of new ones")
