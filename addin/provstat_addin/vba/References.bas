' Finding what the user has built on a sheet, in every open workbook. Nothing is changed here.
Option Explicit
Option Private Module

' A drop-down list often covers a whole column.
Private Const MOST_CELLS_ASKED As Long = 20000

Private found As Collection, wanted As Variant

' The kind, workbook, sheet, name and text of each reference that holds one of the texts. Every
' PivotTable is given, since its source may be a defined name, and each sheet with hidden formulas.
Public Function ReferencesTo(ByVal texts As String) As Variant
    Dim book As Workbook, sheet As Worksheet, item As Object
    Set found = New Collection
    wanted = Split(texts, "/")
    For Each book In Workbooks
        For Each sheet In book.Worksheets
            NoteSheet sheet
        Next sheet
        For Each item In book.Charts
            NoteChart item, item
        Next item
        For Each item In book.Names
            If Holds(item.RefersTo, wanted) Then found.Add Array("name", book.Name, "", item.Name, item.RefersTo)
        Next item
    Next book
    ReferencesTo = Listed(found)
    Set found = Nothing
End Function

' Find and SpecialCells would be quicker, but one skips filtered rows and one fails under protection.
Public Function CellsWith(ByVal sheet As Worksheet, ByVal texts As Variant, ByRef anyHidden As Boolean) As Collection
    Dim matches As New Collection, strip As Range, cell As Range
    For Each strip In sheet.UsedRange.Columns
        If IsEverTrue(strip.HasFormula) Then
            For Each cell In strip.Cells
                If cell.HasFormula Then
                    If IsHidden(cell) Then
                        anyHidden = True
                    ElseIf Holds(cell.Formula, texts) Then
                        matches.Add cell
                    End If
                End If
            Next cell
        End If
    Next strip
    Set CellsWith = matches
End Function

' To read such a formula is an error.
Private Function IsHidden(ByVal cell As Range) As Boolean
    If cell.Worksheet.ProtectContents Then IsHidden = cell.FormulaHidden
End Function

Private Function Holds(ByVal formula As String, ByRef texts As Variant) As Boolean
    Dim text As Variant
    For Each text In texts
        If InStr(1, formula, text, vbTextCompare) > 0 Then Holds = True
    Next text
End Function

Private Sub Note(ByVal kind As String, ByVal sheet As Object, ByVal text As String)
    If Holds(text, wanted) Then found.Add Array(kind, sheet.Parent.Name, sheet.Name, "", text)
End Sub

Private Sub NoteSheet(ByVal sheet As Worksheet)
    Dim item As Object, anyHidden As Boolean
    For Each item In CellsWith(sheet, wanted, anyHidden)
        Note "formula", sheet, item.Formula
    Next item
    If anyHidden Then found.Add Array("hidden", sheet.Parent.Name, sheet.Name, "", "")
    For Each item In sheet.ChartObjects
        NoteChart item.Chart, sheet
    Next item
    For Each item In sheet.PivotTables
        found.Add Array("pivot", sheet.Parent.Name, sheet.Name, item.Name, SourceOf(item))
    Next item
    For Each item In DrawingsOn(sheet)
        Note "picture", sheet, LinkOf(item)
    Next item
    NoteRules sheet
End Sub

Private Sub NoteChart(ByVal graph As Object, ByVal sheet As Object)
    Dim plotted As Object
    On Error GoTo unreadable ' the newer kinds of chart show VBA no formulas
    For Each plotted In graph.SeriesCollection
        Note "chart", sheet, plotted.Formula
    Next plotted
    If graph.HasTitle Then Note "title", sheet, graph.ChartTitle.Formula
unreadable:
End Sub

Private Sub NoteRules(ByVal sheet As Worksheet)
    Dim block As Range, cell As Range, asked As Long, last As String, source As String, i As Long
    On Error GoTo unreadable
    For i = 1 To sheet.Cells.SparklineGroups.Count
        Note "sparkline", sheet, SourceOf(sheet.Cells.SparklineGroups.Item(i))
    Next i
    For i = 1 To sheet.Cells.FormatConditions.Count
        Note "rule", sheet, SourceOf(sheet.Cells.FormatConditions.Item(i))
    Next i
    For Each block In Validated(sheet).Areas
        asked = 0
        For Each cell In block.Cells
            source = SourceOf(cell.Validation)
            If source <> last Then Note "rule", sheet, source
            last = source
            asked = asked + 1
            If asked = MOST_CELLS_ASKED Then Exit For
        Next cell
    Next block
unreadable:
End Sub

' SpecialCells fails under protection, and where no cell has a drop-down list.
Private Function Validated(ByVal sheet As Worksheet) As Range
    If sheet.ProtectContents Then Set Validated = sheet.UsedRange Else Set Validated = sheet.Range("A1")
    On Error Resume Next
    Set Validated = sheet.Cells.SpecialCells(xlCellTypeAllValidation)
End Function

Private Function LinkOf(ByVal drawing As Object) As String
    On Error Resume Next ' most drawings have none
    LinkOf = drawing.DrawingObject.Formula
End Function

Private Function SourceOf(ByVal item As Object) As String
    On Error Resume Next ' nothing has all of these
    SourceOf = item.SourceData
    SourceOf = SourceOf & item.Formula1
    SourceOf = SourceOf & "," & item.Formula2
End Function
