@echo off
setlocal
if not exist "%~dp0python\python.exe" goto zipped
"%~dp0python\python.exe" "%~dp0python\launch.py" install
set code=%errorlevel%
pause
exit /b %code%

:zipped
echo Unzip the whole folder first: right-click the zip, and choose Extract All.
pause
exit /b 2
