' Stands in for xlwings' DLL in LibreOffice: a call goes to the test through a pair of files.
' Each value is a line of JSON one way, and a letter for its type with its text the other way.
Option Explicit

Const FOLDER = "{folder}/"

Function CallUDF(script, procedure, arguments)
    Dim channel As Integer, at As Integer
    On Error GoTo failed
    channel = FreeFile
    Open FOLDER & "draft" For Output As #channel
    For at = 0 To UBound(arguments)
        Print #channel, AsJson(arguments(at))
    Next
    Close #channel
    Name FOLDER & "draft" As FOLDER & "request"
    Do Until FileExists(FOLDER & "reply")
        Shell("sleep", 0, "0.02", True)
    Loop
    CallUDF = Reply()
    Kill FOLDER & "request" ' first, so that it is never answered twice
    Kill FOLDER & "reply"
    Exit Function
failed:
    Diagnosis(Error)
End Function

Function Diagnosis(problem)
    Open FOLDER & "failure" For Output As #9
    Print #9, problem & " at line " & Erl
    Close #9
End Function

Function AsJson(Optional value) As String
    Dim text As String, row As String, i As Long, j As Long
    If IsMissing(value) Then
        AsJson = "null"
    ElseIf IsArray(value) Then
        For i = LBound(value, 1) To UBound(value, 1)
            row = ""
            For j = LBound(value, 2) To UBound(value, 2)
                row = row & "," & AsJson(value(i, j))
            Next
            text = text & (",[" & Mid(row, 2) & "]")
        Next
        AsJson = "[" & Mid(text, 2) & "]"
    ElseIf VarType(value) = 8 Then
        AsJson = """" & value & """"
    ElseIf VarType(value) = 5 Then
        AsJson = Str(value)
    Else
        AsJson = "null"
    End If
End Function

Function Described(cells As Object, isData)
    Described = cells.Value
End Function

Function InWizard()
    InWizard = False
End Function

Function Reply()
    Dim channel As Integer, entry As String, height As Long, width As Long, i As Long, j As Long
    channel = FreeFile
    Open FOLDER & "reply" For Input As #channel
    Input #channel, height, width
    Dim cells(height - 1, width - 1)
    For i = 0 To height - 1
        For j = 0 To width - 1
            Line Input #channel, entry
            Select Case Left(entry, 1)
                Case "f": cells(i, j) = CDbl(Val(Mid(entry, 2)))
                Case "i": cells(i, j) = CLng(Mid(entry, 2))
                Case Else: cells(i, j) = Mid(entry, 2)
            End Select
        Next
    Next
    Close #channel
    If height * width = 1 Then Reply = cells(0, 0) Else Reply = cells
End Function

' Opens the workbook, and saves it as calculated before and after each edit.
Sub Main
    Dim book, hidden(0) As New com.sun.star.beans.PropertyValue
    On Error GoTo finished
    hidden(0).Name = "Hidden"
    hidden(0).Value = True
    book = StarDesktop.loadComponentFromURL(ConvertToURL(FOLDER & "book.xlsx"), "_blank", 0, hidden())
    {steps}
    book.close(True)
finished:
    If Err <> 0 Then Diagnosis(Error)
    StarDesktop.terminate()
End Sub

Sub Enter(book, sheet As Integer, address As String, formula As String)
    book.Sheets(sheet).getCellRangeByName(address).setArrayFormula(formula)
End Sub

Sub Save(book, file As String)
    Dim kind(0) As New com.sun.star.beans.PropertyValue
    kind(0).Name = "FilterName"
    kind(0).Value = "Calc MS Excel 2007 XML"
    book.storeToURL(ConvertToURL(FOLDER & file), kind())
End Sub
