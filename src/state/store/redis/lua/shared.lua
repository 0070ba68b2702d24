-- Stands in for the line `-- include shared.lua` in each script.

local call = redis.call

-- Read once: on Redis 7.0 the time moves while a script runs.
local time = call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function infoField(info, name)
  local _, colon = info:find('\n' .. name .. ':', 1, true)
  return info:match('^%w+', colon + 1)
end

-- run_id changes at a restart, and master_replid at a promotion.
local function currentStamp(epoch)
  local info = call('INFO', 'server', 'replication')
  if infoField(info, 'role') ~= 'master' then
    error({ err = 'READONLY This server is a replica.' })
  end
  return redis.sha1hex(infoField(info, 'run_id') .. infoField(info, 'master_replid') .. epoch)
end

-- A record is a hash, or a string if it is bare. Gives four nulls if it is absent.
local function recordAt(key)
  local record = redis.pcall('HMGET', key, 'revision', 'writtenAt', 'lists', 'body')
  if not record.err then return record end
  local body = call('GET', key)
  return { redis.sha1hex(body), '0', '[]', body }
end
