#!lua flags=no-writes
-- Reads records.
--   KEYS[1]    the stamp's record
--   KEYS[2..]  the records
--   ARGV[1]    the operator's epoch
-- Returns {now, stamp, the server's own stamp, {record, ...}}.

-- include shared.lua

local records = {}
for index = 2, #KEYS do
  records[index - 1] = recordAt(KEYS[index])
end
local stamp, server = currentStamp(KEYS[1], ARGV[1])
return { now, stamp, server, records }
