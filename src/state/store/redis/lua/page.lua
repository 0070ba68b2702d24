#!lua flags=no-writes
-- Reads the records that range.lua named, as far as they are still in the range.
--   KEYS[1]    the list
--   KEYS[2]    the stamp's record
--   KEYS[3..]  the records
--   ARGV[1]    the operator's epoch
--   ARGV[2..3] the range of remaining life: more than, at most
--   ARGV[4]    the bytes of bodies at which to stop
--   ARGV[5]    the length of the prefix that turns a member's name into its key
-- Returns {now, stamp, {record, ...}}, with an empty record for each that has left.

-- include shared.lua

local earliest, latest, bytesLeft = now + ARGV[2], now + ARGV[3], tonumber(ARGV[4])
local records = {}
for index = 3, #KEYS do
  local expiry = tonumber(call('ZSCORE', KEYS[1], KEYS[index]:sub(ARGV[5] + 1)) or 0)
  local record = {}
  if expiry > earliest and expiry <= latest and KEYS[index]:sub(ARGV[5] + 1, ARGV[5] + 2) == 'r:' then
    record = recordAt(KEYS[index])
  end
  records[index - 2] = record
  bytesLeft = bytesLeft - #(record[4] or '')
  if bytesLeft <= 0 then break end
end
return { now, (currentStamp(KEYS[2], ARGV[1])), records }
