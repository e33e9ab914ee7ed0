# Has Windows run "dolbom.cmd serve" as this account from boot on, whether or not anybody signs in.
# To undo it: Unregister-ScheduledTask dolbom
#Requires -RunAsAdministrator
$ErrorActionPreference = 'Stop'
$account = [Security.Principal.WindowsIdentity]::GetCurrent().Name
$folder = Join-Path $env:ProgramData 'dolbom'

# Only this account, administrators and the system may read the data.
New-Item $folder -ItemType Directory -Force | Out-Null
icacls $folder /inheritance:r /grant:r "${account}:(OI)(CI)F" '*S-1-5-32-544:(OI)(CI)F' '*S-1-5-18:(OI)(CI)F' | Out-Null
if ($LASTEXITCODE) { throw "Could not restrict $folder" }

$line = '/s /c ""{0}\dolbom.cmd" serve >> "{1}\server.log" 2>&1"' -f $PSScriptRoot, $folder
$action = New-ScheduledTaskAction -Execute $env:ComSpec -Argument $line
# The second trigger starts it again within a minute if it has stopped.
$triggers = @(
    (New-ScheduledTaskTrigger -AtStartup),
    (New-ScheduledTaskTrigger -Once -At (Get-Date) -RepetitionInterval (New-TimeSpan -Minutes 1))
)
# By default a task has a low priority, and is ended after three days or on battery power.
$settings = New-ScheduledTaskSettingsSet -MultipleInstances IgnoreNew -ExecutionTimeLimit ([TimeSpan]::Zero) `
    -Priority 4 -AllowStartIfOnBatteries -DontStopIfGoingOnBatteries -StartWhenAvailable
$principal = New-ScheduledTaskPrincipal -UserId $account -LogonType S4U
Register-ScheduledTask dolbom -Action $action -Trigger $triggers -Settings $settings -Principal $principal -Force | Out-Null
Start-ScheduledTask dolbom
Write-Host "Started. The link for the first account will be in $folder\server.log."
