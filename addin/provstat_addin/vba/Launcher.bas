' Starts Python. The user's own configuration file names the interpreter, and nothing else has a
' say. No procedure here runs text that it is given, because any workbook could call it.
Option Explicit
Option Private Module

' These keep the current folder, which is often the workbook's, and PYTHONPATH off the import path.
Private Const ISOLATED As String = " -E -P"
Private Const REMEDY As String = "To find the cause, open Doctor in provstat's folder, or run ""python -m provstat_addin doctor""."

' Has provstat_addin.ribbon.macros.run carry out the action on the active workbook.
Public Sub RunMacro(ByVal action As String)
    If ActiveWorkbook Is Nothing Then
        MsgBox "Open a workbook first. If it shows Enable Editing, click that.", vbInformation, "provstat"
        Exit Sub
    End If
    On Error GoTo failed
    #If Mac Then
        StartOnMac action
    #Else
        Dim python As Object
        Uninterrupted
        Application.StatusBar = "provstat is working"
        Set python = XLPy()
        ' Within an array, Application arrives as it is. Alone, pywin32 would ask it about every member.
        python.CallUDF "provstat_addin.door", "press", Array(Array(Application, ThisWorkbook.Name), ActiveWorkbook.Name, action)
        Application.StatusBar = False
        Application.DisplayAlerts = True
    #End If
    Exit Sub
failed:
    Dim problem As String
    problem = Err.Description
    Application.StatusBar = False
    MsgBox Diagnosis(problem), vbCritical, "provstat"
End Sub

Public Function Diagnosis(ByVal problem As String) As String
    Diagnosis = "provstat could not run. " & REMEDY & " " & problem
End Function

' xlwings asks for its settings here.
Public Function GetConfig(ByVal key As String, Optional ByVal fallback As String = "") As String
    If key = "INTERPRETER_WIN" Then GetConfig = Interpreter() Else GetConfig = fallback
End Function

' The DLL keeps a Python for each distinct command, so this one is the same for every workbook.
Public Function XLPyCommand() As String
    XLPyCommand = """" & Interpreter() & """" & ISOLATED & " -m provstat_addin.server $(CLSID)"
End Function

Private Function Interpreter() As String
    Static known As String
    If known = "" Then
        #If Mac Then
            known = Setting(Environ("HOME") & "/provstat.conf", "INTERPRETER_MAC")
        #Else
            known = Setting(Profile() & "\.provstat\provstat.conf", "INTERPRETER_WIN")
        #End If
    End If
    Interpreter = known
End Function

Private Function Setting(ByVal path As String, ByVal key As String) As String
    Dim entry As Variant
    For Each entry In Split(TextOf(path), vbLf)
        If InStr(entry, """" & key & """,""") = 1 Then Setting = Split(entry, """")(3)
    Next entry
    If Setting = "" Then Err.Raise 1000, Description:="No Python is named in " & path & "."
End Function

' On Windows, Environ and Open would mangle a user name from outside the computer's code page.
Private Function Profile() As String
    Profile = CreateObject("WScript.Shell").ExpandEnvironmentStrings("%USERPROFILE%")
End Function

' A file that is absent has no text.
Private Function TextOf(ByVal path As String) As String
    On Error GoTo absent
    #If Mac Then
        Dim channel As Integer, entry As String
        channel = FreeFile
        Open path For Input As #channel
        Do While Not EOF(channel)
            Line Input #channel, entry
            TextOf = TextOf & entry & vbLf
        Loop
        Close #channel
    #Else
        TextOf = CreateObject("Scripting.FileSystemObject").OpenTextFile(path).ReadAll
    #End If
absent:
End Function

#If Mac Then
' The AppleScript pastes its fields into a shell command unquoted, and returns before Python ends.
' So the configuration file holds the interpreter already quoted, and all other text goes as hex.
Private Sub StartOnMac(ByVal action As String)
    Dim code As String, excelPath As String, request As String
    code = "import provstat_addin.server as s;s.run_on_mac('" & AsHex(ActiveWorkbook.Name) & "','" & AsHex(action) & "','" & AsHex(ThisWorkbook.Name) & "')"
    excelPath = Left$(Application.path, Len(Application.path) - Len(".app"))
    request = Join(Array("false", Interpreter() & ISOLATED, code, "", excelPath, LogPath()), "|")
    DeleteLog
    Application.StatusBar = "provstat is starting"
    AppleScriptTask "provstat.applescript", "VbaHandler", request
    If TextOf(LogPath()) <> "" Then CleanUp
End Sub

' xlwings calls this by name when Python ends.
Private Sub CleanUp()
    Dim problem As String
    problem = TextOf(LogPath())
    DeleteLog
    Application.StatusBar = False
    Application.DisplayAlerts = True
    If problem <> "" Then MsgBox Diagnosis(Right$(problem, 800)), vbCritical, "provstat"
End Sub

Private Function LogPath() As String
    LogPath = Environ("HOME") & "/provstat.log"
End Function

Private Sub DeleteLog()
    On Error Resume Next
    Kill LogPath()
End Sub

Private Function AsHex(ByVal text As String) As String
    Dim position As Long
    For position = 1 To Len(text)
        AsHex = AsHex & Right$("000" & Hex$(AscW(Mid$(text, position, 1))), 4)
    Next position
End Function
#End If
