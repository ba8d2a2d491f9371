-- $mark
-- Gives a job its application's clock, unless the job asks for a clock itself. It never refuses a job.
-- cpu is in kHz, gpu is as --gpu-freq takes it, and {} keeps the default.

-- The partitions whose hardware was measured, such as {compute = true}. With none, it applies to all.
-- With some, it applies only to jobs that name one of them.
local perfkit_partitions = {}

-- Whole job names.
local perfkit_names = {
$exact
}

-- Words within a job's name, in lower case. The first that is found decides.
local perfkit_phrases = {
$phrases
}

local function perfkit_clocks(name)
  if perfkit_names[name] then
    return perfkit_names[name]
  end
  local words = " " .. name:gsub("[A-Z]", string.lower):gsub("[^a-z0-9\128-\255]+", " ") .. " "
  for _, rule in ipairs(perfkit_phrases) do
    local phrase = rule[1]  -- only letters, digits and spaces, so it is safe in a pattern
    local after = phrase:find("%d$$") and " " or "[ %d]"
    if words:find(" " .. phrase .. after) then
      return rule[2]
    end
  end
  return {}
end

local function is_unset(value)
  return value == nil or value == "" or value == slurm.NO_VAL
end

local function perfkit_policy(job_desc)
  if next(perfkit_partitions) and not perfkit_partitions[job_desc.partition or ""] then
    return
  end
  local clocks = perfkit_clocks(job_desc.name or "")
  local is_batch = not is_unset(job_desc.script)  -- only a batch job has an environment here
  local chose = not (is_unset(job_desc.cpu_freq_min) and is_unset(job_desc.cpu_freq_max)
    and is_unset(job_desc.cpu_freq_gov) and is_unset(job_desc.tres_freq))
  if chose or (is_batch and not is_unset(job_desc.environment.SLURM_CPU_FREQ_REQ)) then
    return
  end
  if clocks.cpu then
    job_desc.cpu_freq_max = clocks.cpu
    if is_batch then  -- the script's srun reads this, as it does after sbatch --cpu-freq
      job_desc.environment.SLURM_CPU_FREQ_REQ = tostring(clocks.cpu)
    end
  end
  if clocks.gpu then
    job_desc.tres_freq = "gpu:" .. clocks.gpu
    if is_batch then
      job_desc.environment.SLURM_GPU_FREQ = clocks.gpu
    end
  end
end

function slurm_job_submit(job_desc, part_list, submit_uid)
  perfkit_policy(job_desc)
  return slurm.SUCCESS
end

function slurm_job_modify(job_desc, job_rec, part_list, modify_uid)
  return slurm.SUCCESS
end
