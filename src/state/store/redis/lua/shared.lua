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
local function serverStamp(epoch)
  local info = call('INFO', 'server', 'replication')
  if infoField(info, 'role') ~= 'master' then
    error({ err = 'READONLY This server is a replica.' })
  end
  return redis.sha1hex(infoField(info, 'run_id') .. infoField(info, 'master_replid') .. epoch)
end

-- The stamp in force, the server's own, and whether there is a hold. holds.ts writes the record at `key`.
local function currentStamp(key, epoch)
  local server, body = serverStamp(epoch), call('HGET', key, 'body')
  if not body then return server, server, false end
  local record = cjson.decode(body)
  local isHeld = record.hold ~= nil and now < record.hold['until']
  -- Not the server's own, which may have been carried elsewhere before a slot came back with writes lost.
  if record.server ~= server then return redis.sha1hex(server .. record.server .. record.stamp), server, isHeld end
  -- A hold that ran out here may have been ended on a promoted replica, and a stamp must count on only one server.
  if record.hold and not isHeld then return redis.sha1hex(server .. record.hold.id), server, false end
  return record.stamp, server, isHeld
end

-- A record is a hash, or a string if it is bare. Gives four nulls if it is absent.
local function recordAt(key)
  local record = redis.pcall('HMGET', key, 'revision', 'writtenAt', 'lists', 'body')
  if not record.err then return record end
  local body = call('GET', key)
  return { redis.sha1hex(body), '0', '[]', body }
end
