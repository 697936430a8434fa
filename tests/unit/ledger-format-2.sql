-- A ledger as format 2 wrote it. Never edit this: every later release must open it.
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE certificates (id INTEGER PRIMARY KEY, address TEXT NOT NULL, record TEXT NOT NULL);
INSERT INTO "certificates" VALUES(1,'0000:01:00.0','{"format": 1, "address": "0000:01:00.0", "identity": "144d:a80a", "serial": "Simulated S1", "last_tenant": null, "started": "2027-01-02T05:39:24Z", "firmware": {"result": "matched", "evidence": {"nvme_firmware": "1.0", "nvme_slots": "running=1 next=0 1=1.0"}}, "steps": [{"method": "nvme", "verified": "read back in samples", "bytes": 524288, "erase": "sanitize block erase", "seconds": 0.0}], "finished": "2027-01-02T05:39:24Z"}');
CREATE TABLE devices (address TEXT PRIMARY KEY, entry TEXT NOT NULL);
INSERT INTO "devices" VALUES('0000:02:00.0','{"address": "0000:02:00.0", "identity": "144d:a80a", "owner": "nova", "provider": "gpu01_0000:02:00.0", "steps": ["nvme"], "check_firmware": true, "baseline": {"nvme_firmware": "1.0", "nvme_slots": "running=1 next=0 1=1.0"}, "state": "dirty", "reason": "newly enrolled", "tenant": null, "held": false, "boot_id": null, "provider_version": null, "attempts": 0, "offered": false, "waiting": null, "revision": 1, "fixed": {"nvme": {"erase": "format user data erase", "drive": "Simulated S2", "layout": [[1024, 0, 0, 0]]}}, "serial": "Simulated S2", "is_drive": true, "needs_consent": true}');
INSERT INTO "devices" VALUES('0000:01:00.0','{"address": "0000:01:00.0", "identity": "144d:a80a", "owner": "libvirt", "provider": null, "steps": [{"nvme": {"timeout": 600}}], "check_firmware": true, "baseline": {"nvme_firmware": "1.0", "nvme_slots": "running=1 next=0 1=1.0"}, "state": "assigned", "reason": "its domain started", "tenant": "aaaaaaaa-0000-4000-8000-000000000000", "held": false, "boot_id": "first", "provider_version": null, "attempts": 0, "offered": false, "waiting": null, "revision": 5, "fixed": {"nvme": {"erase": "sanitize block erase", "drive": "Simulated S1", "layout": [[256, 0, 0, 0], [512, 0, 0, 0]]}}, "serial": "Simulated S1", "is_drive": true, "needs_consent": false}');
CREATE TABLE history (id INTEGER PRIMARY KEY, address TEXT NOT NULL, record TEXT NOT NULL);
INSERT INTO "history" VALUES(1,'0000:01:00.0','{"time": "2027-01-02T05:39:24Z", "state": "dirty", "reason": "newly enrolled", "tenant": null, "held": false}');
INSERT INTO "history" VALUES(2,'0000:02:00.0','{"time": "2027-01-02T05:39:24Z", "state": "dirty", "reason": "newly enrolled", "tenant": null, "held": false}');
INSERT INTO "history" VALUES(3,'0000:01:00.0','{"time": "2027-01-02T05:39:24Z", "state": "scrubbing", "reason": "newly enrolled", "tenant": null, "held": false}');
INSERT INTO "history" VALUES(4,'0000:01:00.0','{"time": "2027-01-02T05:39:24Z", "state": "clean", "reason": "scrubbed", "tenant": null, "held": false}');
INSERT INTO "history" VALUES(5,'0000:01:00.0','{"time": "2027-01-02T05:39:24Z", "state": "assigned", "reason": "its domain started", "tenant": "aaaaaaaa-0000-4000-8000-000000000000", "held": false}');
CREATE INDEX history_by_address ON history (address);
CREATE INDEX certificates_by_address ON certificates (address);
COMMIT;
