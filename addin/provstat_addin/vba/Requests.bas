' All that Python asks of Excel comes through Serve. A call between processes is slow, so each
' request does a whole step here. Workbooks, sheets and cells come by name, and lists are joined by
' "/", which no sheet's name can hold.
Option Explicit
Option Private Module

' Gives a problem and an answer. An error that left Application.Run would open the debugger.
Public Function Serve(ByVal request As String, ByVal bookName As String, Optional ByVal a As Variant, Optional ByVal b As Variant, Optional ByVal c As Variant, Optional ByVal d As Variant, Optional ByVal e As Variant) As Variant
    On Error GoTo failed
    #If Mac Then
        Uninterrupted ' each request is a macro of its own there
    #End If
    Serve = Sendable(Array("", Answered(request, bookName, a, b, c, d, e)))
    Exit Function
failed:
    Serve = Sendable(Array("Error " & Err.Number & ": " & Err.Description, Empty))
End Function

Private Function Answered(ByVal request As String, ByVal bookName As String, a As Variant, b As Variant, c As Variant, d As Variant, e As Variant) As Variant
    Dim book As Workbook
    If bookName <> "" Then Set book = Workbooks(bookName)
    Select Case request
        Case "Tell": Tell a
        Case "Agrees": Answered = Agrees(a)
        Case "Status": Application.StatusBar = a
        Case "Version": Answered = Application.Version
        Case "Pause": Answered = Paused()
        Case "Unpause": Unpause a, b, c
        Case "NewWorkbook": Answered = Workbooks.Add.Name
        Case "Close": book.Close False
        Case "ShowCell": ShowCell book, a, b
        Case "Outline": Answered = OutlineOf(book)
        Case "Selected": Answered = SelectedCells()
        Case "Tables": Answered = TablesOf(book)
        Case "Names": Answered = NamesOf(book)
        Case "Corners": Answered = CornersOf(book, a)
        Case "Blocks": Answered = BlocksOf(book.Worksheets(a), b)
        Case "Contents": Answered = ContentsOf(book.Worksheets(a))
        Case "HiddenRows": Answered = HiddenRows(book.Worksheets(a).Range(b))
        Case "Write": book.Worksheets(a).Range(b).Value2 = c
        Case "CopyIn": CopyIn book, a, b, c
        Case "Rename": book.Sheets(a).Name = b
        Case "Delete": book.Sheets(a).Delete
        Case "RefreshTable": RefreshTable book.Worksheets(a), book.Worksheets(b), c, d, e
        Case "RefreshPage": RefreshPage book.Worksheets(a), book.Worksheets(b), c, d
        Case "RefreshPivot": RefreshPivot book.Worksheets(a).PivotTables(b)
        Case "References": Answered = ReferencesTo(a)
        Case "EnterFormula": EnterFormula book.Worksheets(a).Range(b), c
        Case "Formulas": Answered = FormulasWith(book, a)
        Case "Freeze": Freeze book.Worksheets(a).Range(b)
        Case "Redefine": book.Names(a).RefersTo = b
        Case "Links": Answered = LinksOf(book)
        Case "Relink": Relink book, a
        Case Else: Err.Raise 1000, Description:="This add-in and its Python are of different versions. Install it again."
    End Select
End Function

' COM carries arrays, but not collections.
Public Function Listed(ByVal items As Collection) As Variant
    Dim entries() As Variant, entry As Variant, i As Long
    Listed = Array()
    If items.Count = 0 Then Exit Function
    ReDim entries(0 To items.Count - 1)
    For Each entry In items
        entries(i) = entry
        i = i + 1
    Next entry
    Listed = entries
End Function

Public Function IsOneRow(ByRef values As Variant) As Boolean
    Dim lastColumn As Long
    On Error GoTo flat
    lastColumn = UBound(values, 2)
    Exit Function
flat:
    IsOneRow = True
End Function

' AppleScript drops the errors from an array, so that later cells shift. A Mac is sent text.
Private Function Sendable(ByRef reply As Variant) As Variant
    #If Mac Then
        Sendable = AsJson(reply)
    #Else
        Sendable = reply
    #End If
End Function

#If Mac Then
Private Function AsJson(ByRef item As Variant) As String
    If IsArray(item) Then
        AsJson = ArrayAsJson(item)
        Exit Function
    End If
    Select Case VarType(item)
        Case vbString: AsJson = """" & Replace(Replace(item, "\", "\\"), """", "\""") & """"
        Case vbBoolean: AsJson = IIf(item, "true", "false")
        Case vbInteger, vbLong, vbError: AsJson = CStr(CLng(item))
        Case vbDouble: AsJson = NumberAsJson(item)
        Case Else: AsJson = "null"
    End Select
End Function

Private Function ArrayAsJson(ByRef items As Variant) As String
    Dim parts() As String, across() As String, flat As Boolean, i As Long, j As Long
    ArrayAsJson = "[]"
    If UBound(items) < LBound(items) Then Exit Function
    flat = IsOneRow(items)
    ReDim parts(LBound(items) To UBound(items))
    If Not flat Then ReDim across(LBound(items, 2) To UBound(items, 2))
    For i = LBound(items) To UBound(items)
        If flat Then
            parts(i) = AsJson(items(i))
        Else
            For j = LBound(across) To UBound(across)
                across(j) = AsJson(items(i, j))
            Next j
            parts(i) = "[" & Join(across, ",") & "]"
        End If
    Next i
    ArrayAsJson = "[" & Join(parts, ",") & "]"
End Function

' Str keeps 15 digits, so what it loses goes too, for Python to add.
Private Function NumberAsJson(ByVal number As Double) As String
    Dim lost As Double
    lost = number - Val(Str$(number))
    NumberAsJson = Digits(number)
    If lost <> 0 Then NumberAsJson = "{""kept"":" & Digits(number) & ",""lost"":" & Digits(lost) & "}"
End Function

' JSON wants a digit before the point, and the exponent tells a number from an error's code.
Private Function Digits(ByVal number As Double) As String
    Digits = Replace(Replace(Str$(number), " .", "0."), "-.", "-0.")
    If InStr(Digits, "E") = 0 Then Digits = Digits & "E0"
End Function
#End If
