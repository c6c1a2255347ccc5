@echo off
setlocal
set "home=%LOCALAPPDATA%\Programs\provstat"
"%~dp0python\python.exe" -m provstat_addin uninstall
if errorlevel 1 goto failed
cd /d "%LOCALAPPDATA%"
if exist "%home%\python" rmdir /s /q "%home%\python"
if exist "%home%\python" goto failed
for %%f in (Install.cmd Doctor.cmd provstat.cmd Licences.txt "Read me.txt") do del "%home%\%%~f" 2>nul
echo provstat has been removed.
pause
rem This may be the file that is deleted, so it ends in the same line. Files of the user's own stay.
del "%home%\Uninstall.cmd" 2>nul & rmdir "%home%" 2>nul & exit 0

:failed
echo provstat could not be removed. Close Excel and try again.
pause
exit /b 2
