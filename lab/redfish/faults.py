"""The ways in which a simulated BMC can be told to misbehave. Most come from public bug reports."""

FAULTS = {
    # Any BMC
    "hang": "the BMC takes requests, and never answers",
    "html": "the BMC answers with a web page",
    "endless_body": "the BMC's answers never end",
    "paged": "collections come one member to a page",
    "paged_without_link": "collections stop after one member, and the rest need $skip",
    "paging_loop": "each page of a collection links to the first",
    "broken_expand": "$expand is offered, and refused",
    "nulls": "@Redfish.Settings is null, and a chassis has no ChassisType",
    "sessions_full": "logins get 503 with RAC0218, as when leaked sessions have filled an iDRAC",
    "forget_sessions": "the BMC forgets its sessions, once, and its 401 has a broken chunked body",
    "quoted_etag": "the ETag header has quotes that If-Match must not have",
    "drifting_etag": "the ETag changes between a GET and a PATCH, twice",
    "drop_after_update": "an update starts, and the connection drops without an answer",
    "restart_in_update": "the BMC restarts once an image has arrived, and forgets its tasks and sessions",
    "task_vanishes_done": "an update works, and its task becomes 404",
    "task_vanishes_failed": "an update fails, and its task becomes 404",
    "bad_image": "an update is accepted, and its task ends in an exception",
    "critical_task": "an update's task ends Completed at 100%, with status Critical",
    # A server
    "ignore_override": "a one-time boot override is accepted, and the server boots from disk anyway",
    "ignore_cd_override": "the same, for the override to the virtual CD alone",
    "strict_override": "BootSourceOverrideEnabled cannot change while the target is None, as on an iLO",
    "media_under_manager": "virtual media hangs under the manager, as on an iDRAC 8",
    "no_boot_progress": "the BMC has no BootProgress, like an iLO 5",
    "ignore_shutdown": "the OS ignores the power button",
    "no_network": "the OS runs, but cannot be reached",
    "reset_restarts_cards": "a warm reset of the server restarts its cards too",
    "hide_cards": "the BMC lists none of the cards",
    # A card
    "stuck_boot": "the card never gets past UEFI",
    "unhealthy": "the card's health is Critical",
    "rshim_held": "the BMC accepts the request for rshim, and never gets it",
    "old_uefi": "a BlueField-2 has no NicMode among its BIOS attributes",
    "no_bmc": "the card's BMC cannot be reached",
}
