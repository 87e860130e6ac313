"""Calls that use only public names, so that they run in an earlier release too."""

import textflock


def merges(domains, *method):
    return textflock.cluster_domains(domains, *method).merges


def groups(domains, k):
    return textflock.group_domains(domains, k)


def topics(texts, k):
    return textflock.cluster_texts(texts, k, random_state=0).labels
