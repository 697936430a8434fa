class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  server:
    description: The server's name, as consent and O(rearm) give it. The default is the name of the node or host.
    type: str
  cards:
    description: The server's cards, as C(accel_nested) declares them. Their passwords are masked, and not used.
    type: list
    elements: dict
    default: []
  results:
    description: With O(state=released), the C(name), C(serial), C(version) and C(mode) to record for each card.
    type: list
    elements: dict
    default: []
  reason:
    description: With O(state=failed), what went wrong. Its first 2,000 characters are kept.
    type: str
  rearm:
    description: With O(state=held), the servers to hold although they have been released. Globs, ranges and C(!) work.
    type: list
    elements: str
    default: []
  holder:
    description:
      - Who asks. Another holder is kept out until the hold is released, has failed or has run out.
      - The lookup P(acme.accel.this_run#lookup) gives a name whose hold also ends with its run.
    type: str
    default: an operator
  lease_per_card:
    description: A hold lasts this many seconds for each card, and once more for the server.
    type: int
    default: 5400
  retry_after:
    description: With O(state=held), leave a server alone that failed less than this many seconds ago.
    type: int
    default: 0
"""
