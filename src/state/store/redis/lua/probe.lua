#!lua flags=no-writes
-- Finds out whether the other scripts can run to their end: one that is stopped halfway is not undone.
--   ARGV[1]  any key of the namespace; it is not touched, so it may live on another node
-- Returns {now, ''}, or {0, command} for a command that scripts may not use.

local key = ARGV[1]
local needed = {
  { 'TIME' }, { 'INFO' }, { 'EVAL', '', 0 }, { 'DEL', key }, { 'PEXPIREAT', key, 0 },
  { 'GET', key }, { 'SET', key, '' }, { 'HGET', key, '' }, { 'HMGET', key, '' }, { 'HSET', key, '', '' },
  { 'ZADD', key, 0, '' }, { 'ZCARD', key }, { 'ZCOUNT', key, 0, 0 }, { 'ZRANGE', key, 0, 0 },
  { 'ZREM', key, '' }, { 'ZREMRANGEBYRANK', key, 0, 0 }, { 'ZSCORE', key, '' },
}
for _, command in ipairs(needed) do
  local known, permitted = pcall(redis.acl_check_cmd, unpack(command))
  if not (known and permitted) then return { 0, command[1] } end
end

-- include shared.lua

-- Some hosts answer INFO, but not inside a script or not in full.
if not pcall(serverStamp, '') then return { 0, 'INFO' } end
return { now, '' }
