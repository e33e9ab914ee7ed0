@echo off
rem Runs a dolbom command with the server's settings, which go here: see docs\settings.md. Write a percent sign twice.
setlocal
set "PYTHONUTF8=1"
set "DOLBOM_DATA=%ProgramData%\dolbom\data"
rem set "DOLBOM_HOST=0.0.0.0"
rem set "DOLBOM_BACKUP_FOLDER=D:\dolbom-backups"
"%~dp0..\..\.venv\Scripts\dolbom.exe" %*
