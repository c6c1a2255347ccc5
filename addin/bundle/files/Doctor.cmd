@echo off
setlocal
set "python=%LOCALAPPDATA%\Programs\provstat\python\python.exe"
if not exist "%python%" set "python=%~dp0python\python.exe"
"%python%" -m provstat_addin doctor
set code=%errorlevel%
pause
exit /b %code%
