-- A ledger as format 1 wrote it. Never edit this: every later release must open it.
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE certificates (id INTEGER PRIMARY KEY, address TEXT NOT NULL, record TEXT NOT NULL);
INSERT INTO "certificates" VALUES(1,'0000:01:00.0','{"format": 1, "address": "0000:01:00.0", "identity": "1af4:1110", "last_tenant": null, "started": "2026-12-31T22:49:45Z", "firmware": {"result": "matched", "evidence": {"rom_sha256": "fd565f247f268b519a255971d2d2692b9c0ae5c2cf13bfeeb8ad3043adc9825d"}}, "steps": [{"method": "bar", "verified": "read back", "bytes": 2097152, "seconds": 0.0}], "finished": "2026-12-31T22:49:45Z"}');
CREATE TABLE devices (address TEXT PRIMARY KEY, entry TEXT NOT NULL);
INSERT INTO "devices" VALUES('0000:01:00.0','{"address": "0000:01:00.0", "identity": "1af4:1110", "owner": "libvirt", "provider": null, "steps": ["bar"], "check_firmware": true, "baseline": {"rom_sha256": "fd565f247f268b519a255971d2d2692b9c0ae5c2cf13bfeeb8ad3043adc9825d"}, "state": "assigned", "reason": "its domain started", "tenant": "aaaaaaaa-0000-4000-8000-000000000000", "held": false, "boot_id": "first", "provider_version": null, "attempts": 0, "offered": false, "waiting": null, "revision": 5}');
CREATE TABLE history (id INTEGER PRIMARY KEY, address TEXT NOT NULL, record TEXT NOT NULL);
INSERT INTO "history" VALUES(1,'0000:01:00.0','{"time": "2026-12-31T22:49:44Z", "state": "dirty", "reason": "newly enrolled", "tenant": null, "held": false}');
INSERT INTO "history" VALUES(2,'0000:01:00.0','{"time": "2026-12-31T22:49:45Z", "state": "scrubbing", "reason": "newly enrolled", "tenant": null, "held": false}');
INSERT INTO "history" VALUES(3,'0000:01:00.0','{"time": "2026-12-31T22:49:45Z", "state": "clean", "reason": "scrubbed", "tenant": null, "held": false}');
INSERT INTO "history" VALUES(4,'0000:01:00.0','{"time": "2026-12-31T22:49:45Z", "state": "assigned", "reason": "its domain started", "tenant": "aaaaaaaa-0000-4000-8000-000000000000", "held": false}');
CREATE INDEX history_by_address ON history (address);
CREATE INDEX certificates_by_address ON certificates (address);
COMMIT;
