' What a workbook holds. Values are read as Value2, because Value rounds currency, and fails for a
' whole range if one date is out of range.
Option Explicit
Option Private Module

Private Const MOST_FORMAT_RUNS As Long = 200
Private Const MOST_CHARACTERS As Long = 255  ' Characters is unreliable in longer text, which is no number

' Its folder, why sheets cannot be added if they cannot, its active sheet, and every sheet.
Public Function OutlineOf(ByVal book As Workbook) As Variant
    Dim found As New Collection, sheet As Object, obstacle As String
    If book.Excel8CompatibilityMode Then obstacle = "old format"
    If book.MultiUserEditing Then obstacle = "shared"
    If book.ProtectStructure Then obstacle = "protected"
    For Each sheet In book.Sheets
        If TypeName(sheet) = "Worksheet" Then
            found.Add Array(sheet.Name, BoundsOf(sheet.UsedRange))
        Else
            found.Add Array(sheet.Name, Empty)
        End If
    Next sheet
    OutlineOf = Array(book.Path, obstacle, book.ActiveSheet.Name, Listed(found))
End Function

' The separator in an address differs by country, so areas are counted.
Public Function SelectedCells() As Variant
    If TypeName(Selection) <> "Range" Then Exit Function
    If Selection.Areas.Count = 1 Then SelectedCells = BoundsOf(Selection)
End Function

Public Function TablesOf(ByVal book As Workbook) As Variant
    Dim found As New Collection, sheet As Worksheet, table As ListObject
    For Each sheet In book.Worksheets
        For Each table In sheet.ListObjects
            found.Add Array(table.Name, sheet.Name, BoundsOf(table.Range), table.ShowTotals)
        Next table
    Next sheet
    TablesOf = Listed(found)
End Function

Public Function NamesOf(ByVal book As Workbook) As Variant
    Dim found As New Collection, defined As Name
    For Each defined In book.Names
        found.Add Array(defined.Name, defined.RefersTo, PlaceOf(defined, book))
    Next defined
    NamesOf = Listed(found)
End Function

' Empty unless the name is one block of cells in this workbook. It may be a number, or #REF!.
Private Function PlaceOf(ByVal defined As Name, ByVal book As Workbook) As Variant
    Dim block As Range
    On Error GoTo elsewhere
    Set block = defined.RefersToRange
    If block.Areas.Count = 1 And block.Worksheet.Parent.Name = book.Name Then PlaceOf = Array(block.Worksheet.Name, BoundsOf(block))
elsewhere:
End Function

' The same cells of every sheet.
Public Function CornersOf(ByVal book As Workbook, ByVal address As String) As Variant
    Dim found As New Collection, sheet As Worksheet
    For Each sheet In book.Worksheets
        found.Add Array(sheet.Name, sheet.Range(address).Value2)
    Next sheet
    CornersOf = Listed(found)
End Function

' Its values from A1, its count of drawings, and whether it is protected.
Public Function ContentsOf(ByVal sheet As Worksheet) As Variant
    Dim used As Variant
    used = BoundsOf(sheet.UsedRange)
    ContentsOf = Array(CellsBetween(sheet, 1, 1, used(2), used(3)).Value2, DrawingsOn(sheet).Count, sheet.ProtectContents)
End Function

' Charts, pictures, shapes and notes. Excel adds form controls itself, for filter buttons.
Public Function DrawingsOn(ByVal sheet As Worksheet) As Collection
    Dim found As New Collection, drawing As Shape
    For Each drawing In sheet.Shapes
        If drawing.Type <> msoFormControl Then found.Add drawing
    Next drawing
    Set DrawingsOn = found
End Function

Public Function HiddenRows(ByVal block As Range) As Long
    Dim oneRow As Range
    ' SUBTOTAL 103 counts only the cells in view, and usually saves the loop.
    If WorksheetFunction.Subtotal(103, block) = WorksheetFunction.CountA(block) Then Exit Function
    For Each oneRow In block.Rows
        If oneRow.EntireRow.Hidden Then HiddenRows = HiddenRows + 1
    Next oneRow
End Function

Public Function BlocksOf(ByVal sheet As Worksheet, ByVal addresses As String) As Variant
    Dim found As New Collection, address As Variant
    For Each address In Split(addresses, "/")
        found.Add BlockOf(sheet.Range(address))
    Next address
    BlocksOf = Listed(found)
End Function

' Its values, each column's number formats, its merged cells, its cells with raised characters, and
' whether dates count from 1904.
Public Function BlockOf(ByVal block As Range) As Variant
    Dim formats As New Collection, merges As New Collection, raised As New Collection, runs As Collection
    Dim sheet As Worksheet, edges As Variant, j As Long, anyMerged As Boolean
    Set sheet = block.Worksheet
    edges = BoundsOf(block)
    anyMerged = IsEverTrue(block.MergeCells)
    For j = edges(1) To edges(3)
        Set runs = New Collection
        AddFormats runs, sheet, edges(0), edges(2), j
        formats.Add Listed(runs)
        If anyMerged Then AddMerges merges, sheet, edges(0), edges(2), j
        AddRaised raised, sheet, edges(0), edges(2), j
    Next j
    BlockOf = Array(block.Value2, Listed(formats), Listed(merges), Listed(raised), sheet.Parent.Date1904)
End Function

' Excel gives a range's format only if all its cells share it, so mixed ones are halved.
Private Sub AddFormats(ByVal runs As Collection, ByVal sheet As Worksheet, ByVal top As Long, ByVal bottom As Long, ByVal j As Long)
    Dim common As Variant
    If runs.Count = MOST_FORMAT_RUNS Then Exit Sub
    common = CellsBetween(sheet, top, j, bottom, j).NumberFormat
    If IsNull(common) And top < bottom Then
        AddFormats runs, sheet, top, (top + bottom) \ 2, j
        AddFormats runs, sheet, (top + bottom) \ 2 + 1, bottom, j
    Else
        runs.Add Array(bottom - top + 1, common)
    End If
End Sub

Private Sub AddMerges(ByVal merges As Collection, ByVal sheet As Worksheet, ByVal top As Long, ByVal bottom As Long, ByVal j As Long)
    Dim edges As Variant
    If top > bottom Then Exit Sub
    If Not IsEverTrue(CellsBetween(sheet, top, j, bottom, j).MergeCells) Then Exit Sub
    edges = BoundsOf(sheet.Cells(top, j).MergeArea)
    If edges(0) = top And edges(1) = j And edges(2) > top Then merges.Add edges
    top = edges(2) + 1
    If top > bottom Then Exit Sub
    AddMerges merges, sheet, top, (top + bottom) \ 2, j
    AddMerges merges, sheet, (top + bottom) \ 2 + 1, bottom, j
End Sub

' Each cell's row, column, and a 1 for each raised character. A value alone gives 43 with a footnote
' mark 2 as 432. Only a cell that is partly raised answers Null.
Private Sub AddRaised(ByVal raised As Collection, ByVal sheet As Worksheet, ByVal top As Long, ByVal bottom As Long, ByVal j As Long)
    Dim cell As Range, marks As String, i As Long
    Set cell = CellsBetween(sheet, top, j, bottom, j)
    If Not IsNull(cell.Font.Superscript) Then Exit Sub
    If top < bottom Then
        AddRaised raised, sheet, top, (top + bottom) \ 2, j
        AddRaised raised, sheet, (top + bottom) \ 2 + 1, bottom, j
    ElseIf Len(cell.Value2) <= MOST_CHARACTERS Then
        For i = 1 To Len(cell.Value2)
            If cell.Characters(i, 1).Font.Superscript Then marks = marks & "1" Else marks = marks & "0"
        Next i
        raised.Add Array(top, j, marks)
    End If
End Sub

' A range answers Null where its cells differ.
Public Function IsEverTrue(ByVal answer As Variant) As Boolean
    If IsNull(answer) Then IsEverTrue = True Else IsEverTrue = answer
End Function

' Its top, left, bottom and right.
Public Function BoundsOf(ByVal block As Range) As Variant
    BoundsOf = Array(block.Row, block.Column, block.Row + block.Rows.Count - 1, block.Column + block.Columns.Count - 1)
End Function

Public Function CellsBetween(ByVal sheet As Worksheet, ByVal firstRow As Long, ByVal firstColumn As Long, ByVal lastRow As Long, ByVal lastColumn As Long) As Range
    Set CellsBetween = sheet.Range(sheet.Cells(firstRow, firstColumn), sheet.Cells(lastRow, lastColumn))
End Function
