"""Lets one push through with findings that its author names. Secrets cannot be named."""

from collections.abc import Collection
from dataclasses import replace

from reviewer.domain import Finding, Review, rejection_of
from reviewer.rules.policy import Policy


def can_accept(finding: Finding, policy: Policy) -> bool:
    """Says whether a finding can be put right after the push. A secret cannot: once pushed, it is out."""
    return not any(rule.id == finding.rule_id and rule.check == "secrets" for rule in policy.rules_for(finding.path))


def without_accepted(review: Review, fingerprints: Collection[str], policy: Policy) -> Review:
    """Moves the named findings to those that are listed as dismissed."""
    findings = []
    rejected = list(review.rejected)
    for finding in review.findings:
        if finding.fingerprint in fingerprints and can_accept(finding, policy):
            rejected.append(rejection_of(finding, "dismissed", "accepted for this push"))
        else:
            findings.append(finding)
    return replace(review, findings=tuple(findings), rejected=tuple(rejected))
