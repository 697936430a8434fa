---
argument_specs:
  main:
    short_description: Check that consent names servers, and that no two servers or cards are the same
    version_added: 0.7.0
    description:
      - Logs in to every BMC of the inventory, and changes nothing. A sliced AWX job needs its result before it erases.
    options:
      accel_bmc:
        description: The server's BMC, with the connection options of M(acme.accel.bmc_info). Its C(serial) is the server's serial number.
        type: dict
      accel_nested:
        description: The cards, each with C(name), and any of C(bmc), C(image), C(version), C(mode), C(serial), C(ready) and C(after).
        type: list
        elements: dict
      accel_bmc_defaults:
        description: Values for the keys that O(accel_bmc) leaves out.
        type: dict
      accel_card_bmc_defaults:
        description: The same for each card's own BMC.
        type: dict
