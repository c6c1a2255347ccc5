' What every formula does: send its cells to Python, and turn the answer into cell values.
Option Explicit
Option Private Module

Private Const LONGEST_TEXT As Long = 255

' A range of more cells is not sent. Python asks for the columns that it needs.
Private Const MOST_CELLS_SENT As Long = 20000

' A range beyond these sizes is cut to the part of the sheet that is in use.
Private Const TALL As Long = 1000
Private Const WIDE As Long = 100

' The arguments are the analysis's name, the data, and the rest.
Public Function FormulaResult(ByVal arguments As Variant) As Variant
    #If Mac Then
        FormulaResult = Unavailable("Formulas need Excel for Windows. On a Mac, use the provstat tab.")
    #Else
        Dim sent As Variant, i As Long
        On Error GoTo failed
        If InWizard() Then
            FormulaResult = Unavailable("Press OK to calculate.")
            Exit Function
        End If
        ReDim sent(0 To UBound(arguments))
        For i = 0 To UBound(arguments)
            If IsObject(arguments(i)) Then
                sent(i) = Described(arguments(i), i = 1)
                If IsEmpty(sent(i)) Then
                    FormulaResult = Unavailable("The data have not been calculated yet. Press F9.")
                    Exit Function
                End If
            ElseIf Not IsMissing(arguments(i)) Then
                sent(i) = arguments(i)
            End If
        Next i
        FormulaResult = WithErrors(XLPy().CallUDF("provstat_addin.door", "calculate", sent))
        Exit Function
failed:
        FormulaResult = Unavailable(Diagnosis(Err.Description))
    #End If
End Function

' The function wizard calculates at every key, and disables the toolbars meanwhile.
Private Function InWizard() As Boolean
    On Error Resume Next
    InWizard = Not Application.CommandBars("Standard").Controls(1).Enabled
End Function

' A range as provstat_addin.ranges.Described, or Empty while Excel has yet to calculate it.
Private Function Described(ByVal given As Range, ByVal isData As Boolean) As Variant
    Dim sheet As Worksheet, edges As Variant, used As Variant, block As Range, place As Variant
    Set sheet = given.Worksheet
    edges = BoundsOf(given)
    If given.Rows.Count > TALL Or given.Columns.Count > WIDE Then used = BoundsOf(sheet.UsedRange)
    If given.Rows.Count > TALL Then edges(2) = Between(edges(0), used(2), edges(2))
    If given.Columns.Count > WIDE Then edges(3) = Between(edges(1), used(3), edges(3))
    If isData Then FitToTable edges, given.ListObject
    Set block = CellsBetween(sheet, edges(0), edges(1), edges(2), edges(3))
    If IsUncalculated(block.Rows(block.Rows.Count)) Then Exit Function
    place = Array(sheet.Parent.Name, sheet.Name, BoundsOf(block))
    If block.CountLarge > MOST_CELLS_SENT Then
        Described = Array(given.Areas.Count, given.Address, place, Empty, Array(Application, ThisWorkbook.Name))
    Else
        Described = Array(given.Areas.Count, given.Address, place, BlockOf(block), Empty)
    End If
End Function

Private Function Between(ByVal least As Long, ByVal number As Long, ByVal most As Long) As Long
    Between = IIf(number < least, least, IIf(number > most, most, number))
End Function

' Within an Excel Table, data gain its header and lose its totals row.
Private Sub FitToTable(ByRef edges As Variant, ByVal table As ListObject)
    Dim body As Variant
    If table Is Nothing Then Exit Sub
    If table.DataBodyRange Is Nothing Then Exit Sub
    body = BoundsOf(table.DataBodyRange)
    If edges(0) = body(0) And table.ShowHeaders Then edges(0) = edges(0) - 1
    If edges(2) = body(2) + 1 And table.ShowTotals Then edges(2) = edges(2) - 1
End Sub

' Excel may call a formula before the cells that it reads, which are then empty, and again after.
Private Function IsUncalculated(ByVal lastRow As Range) As Boolean
    Dim cell As Range
    If Not IsEverTrue(lastRow.HasFormula) Then Exit Function
    For Each cell In lastRow.Cells
        If cell.HasFormula And IsEmpty(cell.Value2) Then IsUncalculated = True
    Next cell
End Function

Private Function Unavailable(ByVal reason As String) As Variant
    Unavailable = Array(CVErr(xlErrNA), Left$(reason, LONGEST_TEXT))
End Function

' Python sends each number as a Double and each error as a Long, so no text can pass for an error.
Private Function WithErrors(ByVal answer As Variant) As Variant
    Dim i As Long, j As Long
    If Not IsArray(answer) Then
        If VarType(answer) = vbLong Then answer = CVErr(answer)
    ElseIf IsOneRow(answer) Then
        For j = LBound(answer) To UBound(answer)
            If VarType(answer(j)) = vbLong Then answer(j) = CVErr(answer(j))
        Next j
    Else
        For j = LBound(answer, 2) To UBound(answer, 2)
            For i = LBound(answer, 1) To UBound(answer, 1)
                If VarType(answer(i, j)) = vbLong Then answer(i, j) = CVErr(answer(i, j))
            Next i
        Next j
    End If
    WithErrors = answer
End Function
